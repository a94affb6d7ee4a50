package main

import (
	"slices"
	"testing"
	"time"

	"github.com/navette-mpi/navette/mpi"
	"github.com/navette-mpi/navette/mpi/mpitest"
)

// BenchmarkTracing alternates plain and traced runs, since a machine's speed drifts, and reports the median ratio.
func BenchmarkTracing(b *testing.B) {
	timed := func(trace string) float64 {
		began := time.Now()
		mpitest.Run(b, 2, func(_ testing.TB, world *mpi.Comm) error {
			_, _, err := solve(world, 256, 1e-6, "", func(int, float64) {})
			return err
		}, mpitest.RanksPerProcess(1), mpitest.Setting("transport", "shm"), mpitest.Setting("trace", trace))
		return time.Since(began).Seconds()
	}
	var ratios []float64
	for dir := b.TempDir(); b.Loop(); {
		ratios = append(ratios, timed(dir)/timed(""))
	}
	slices.Sort(ratios)
	b.ReportMetric(ratios[len(ratios)/2], "traced/plain")
}
