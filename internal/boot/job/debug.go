package job

import (
	"fmt"
	"os"
)

// holdIfDebugged returns at once, unless this process hosts the rank.
func (j *Job) holdIfDebugged(rank int) error {
	world := j.Process.Map()
	if rank >= world.Ranks() {
		return fmt.Errorf("--debug %d: the job's ranks are 0 to %d", rank, world.Ranks()-1)
	}
	if rank < 0 || world.ProcessOf(rank) != j.Process.Self() {
		return nil
	}
	host := world.Hosts()[world.BlockOf(j.Process.Self()).Host].Name
	return awaitDebugger(func() {
		warn(fmt.Sprintf("rank %d waits for a debugger; on %s, run one of\n  dlv attach %[3]d\n  gdb -p %[3]d\nor let it go with kill -CONT %[3]d",
			rank, host, os.Getpid()))
	})
}
