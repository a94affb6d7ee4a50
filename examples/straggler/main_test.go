package main

import (
	"testing"

	"github.com/navette-mpi/navette/internal/trace/analyze"
	"github.com/navette-mpi/navette/internal/trace/report"
	"github.com/navette-mpi/navette/mpi"
	"github.com/navette-mpi/navette/mpi/mpitest"
)

func TestTheTraceShowsEveryStep(t *testing.T) {
	dir := t.TempDir()
	mpitest.Run(t, 4, func(_ testing.TB, world *mpi.Comm) error { return run(world) }, mpitest.Setting("trace", dir))
	loaded, err := analyze.Load(dir, analyze.Options{})
	if err != nil {
		t.Fatal(err)
	}
	r, counts := report.New(loaded), map[string]int64{}
	for _, region := range r.Regions {
		counts[region.Name] = region.Count
	}
	if counts["solve"] != 4*steps || counts["refine"] != steps/3 || r.Messages.Count != 4*steps {
		t.Errorf("regions %v, messages %+v", counts, r.Messages)
	}
}
