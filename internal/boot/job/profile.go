package job

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/pprof"
	"strconv"
	"sync"

	"github.com/navette-mpi/navette/internal/engine"
)

// startProfiler begins a process's profiles, in files named after its first rank. Stop writes them, once.
func startProfiler(dir string, p *engine.Process) (stop func() error, err error) {
	create := func(kind string) (*os.File, error) {
		return os.Create(filepath.Join(dir, fmt.Sprintf("%s.%d.pprof", kind, p.Rank(0).Endpoint().Rank())))
	}
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return nil, err
	}
	cpu, err := create("cpu")
	if err != nil {
		return nil, err
	}
	heap, err := create("heap") // now, since the program may change directory
	if err == nil {
		err = pprof.StartCPUProfile(cpu)
	}
	if err != nil {
		return nil, errors.Join(err, cpu.Close())
	}
	return sync.OnceValue(func() error {
		pprof.StopCPUProfile()
		runtime.GC() // the heap profile is as of the last collection
		return errors.Join(cpu.Close(), pprof.WriteHeapProfile(heap), heap.Close())
	}), nil
}

// LabelGoroutine has a CPU profile charge the calling goroutine, and those that it starts, to a rank.
func (j *Job) LabelGoroutine(rank int) {
	if j.stopProfiler != nil {
		pprof.SetGoroutineLabels(pprof.WithLabels(context.Background(), pprof.Labels("rank", strconv.Itoa(rank))))
	}
}
