package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/navette-mpi/navette/mpi"
	"github.com/navette-mpi/navette/mpi/mpitest"
)

// lastCheckpoint solves with each rank in deaths dying before its step.
func lastCheckpoint(t *testing.T, ranks int, deaths map[int]int) string {
	p := problem{points: 203, legs: 4, path: filepath.Join(t.TempDir(), "rod")}
	mpitest.Run(t, ranks, func(t testing.TB, world *mpi.Comm) error {
		survivors, _, err := p.solve(world, func(step int) {
			if fatal, dies := deaths[world.Rank()]; dies && step == fatal {
				mpitest.Kill(t, world.Rank())
			}
		})
		if err == nil && survivors.Size() != ranks-len(deaths) {
			t.Errorf("%d ranks are left after the deaths %v", survivors.Size(), deaths)
		}
		return err
	}, mpitest.Survive(), mpitest.RanksPerProcess(2))
	content, err := os.ReadFile(p.path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content[:8*p.points])
}

func TestDeathsDoNotChangeTheAnswer(t *testing.T) {
	want := lastCheckpoint(t, 1, nil)
	for _, deaths := range []map[int]int{nil, {2: 3}, {0: 39}, {0: 45, 1: 45, 3: 79}} {
		if lastCheckpoint(t, 4, deaths) != want {
			t.Errorf("the deaths %v give another rod than one rank does", deaths)
		}
	}
}
