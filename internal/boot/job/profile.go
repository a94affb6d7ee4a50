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

// A profiler writes a process's profiles, in files named after its first rank.
type profiler struct{ stop func() error }

func startProfiler(dir string, p *engine.Process) (*profiler, error) {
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
	var once sync.Once
	return &profiler{func() (err error) {
		once.Do(func() {
			pprof.StopCPUProfile()
			runtime.GC() // the heap profile is as of the last collection
			err = errors.Join(cpu.Close(), pprof.WriteHeapProfile(heap), heap.Close())
		})
		return err
	}}, nil
}

// LabelGoroutine has a CPU profile charge the calling goroutine, and those that it starts, to a rank.
func (j *Job) LabelGoroutine(rank int) {
	if j.profiler != nil {
		pprof.SetGoroutineLabels(pprof.WithLabels(context.Background(), pprof.Labels("rank", strconv.Itoa(rank))))
	}
}
