package main

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/navette-mpi/navette/internal/trace/format"
	"github.com/navette-mpi/navette/internal/trace/tracetest"
)

// traceShapes write about so many events. One with calls alone takes the most memory per event.
var traceShapes = []struct {
	name  string
	ranks int
	write func(job *tracetest.Job, events int)
}{
	{"ring", 1000, func(job *tracetest.Job, events int) {
		const perRankAndRound = 26
		job.Ring(events/perRankAndRound/1000+1, func(rank, round int) time.Duration { return time.Duration(100+(rank*7+round*13)%50) * time.Microsecond })
	}},
	{"barriers", 2, func(job *tracetest.Job, events int) {
		for i := range events / 4 {
			job.Ranks[i%2].Now += 5 * time.Microsecond
			job.Barrier(1)
		}
	}},
	{"polling", 1, func(job *tracetest.Job, events int) {
		for range events / 2 {
			job.Ranks[0].Leave(job.Ranks[0].Enter("Test", format.Test, 1, 0, 0))
		}
	}},
}

// BenchmarkTrace runs the commands on large traces, and reports the peak memory of their processes.
func BenchmarkTrace(b *testing.B) {
	for _, shape := range traceShapes {
		for _, millions := range []int{1, 10} {
			b.Run(fmt.Sprintf("%s/%dM", shape.name, millions), func(b *testing.B) {
				job := tracetest.New(b, tracetest.Config{Ranks: shape.ranks, PerProcess: (shape.ranks + 49) / 50})
				shape.write(job, millions*1e6)
				job.Close()
				b.Run("report", func(b *testing.B) {
					benchmarkCommand(b, millions, "trace", "report", job.Dir, "--html", filepath.Join(job.Dir, "report.html"))
				})
				for _, format := range []string{"perfetto", "paraver"} {
					b.Run(format, func(b *testing.B) { benchmarkCommand(b, millions, "trace", "export", job.Dir, "--format", format) })
				}
			})
		}
	}
}

func benchmarkCommand(b *testing.B, millions int, args ...string) {
	var peak int64
	for b.Loop() {
		command := exec.Command("navette", args...)
		if out, err := command.CombinedOutput(); err != nil {
			b.Fatalf("%v: %s", err, out)
		}
		peak = max(peak, int64(command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)) //nolint:unconvert // 32 bits on some systems
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N)/float64(millions)/1e6, "ns/event")
	b.ReportMetric(float64(peak)/1024, "peak-MiB")
}
