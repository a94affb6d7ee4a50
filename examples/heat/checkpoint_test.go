package main

import (
	"encoding/hex"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/navette-mpi/navette/mpi"
	"github.com/navette-mpi/navette/mpi/mpitest"
)

type outcome struct {
	field   []float64
	steps   int
	reports int
	err     error
}

func solveFrom(t *testing.T, ranks, size int, tolerance float64, path string) (o outcome) {
	mpitest.Run(t, ranks, func(_ testing.TB, world *mpi.Comm) error {
		var own outcome
		own.field, own.steps, own.err = solve(world, size, tolerance, path, func(int, float64) { own.reports++ })
		if world.Rank() == 0 {
			o = own
		}
		return nil
	})
	return o
}

func TestCheckpointOfFourRanksIsResumedByThree(t *testing.T) {
	const size = 50
	path := filepath.Join(t.TempDir(), "plate")
	rough := solveFrom(t, 4, size, 1e-5, path)
	resumed, direct := solveFrom(t, 3, size, 1e-12, path), solveFrom(t, 1, size, 1e-12, "")
	if resumed.err != nil || resumed.steps != direct.steps || !slices.Equal(resumed.field, direct.field) {
		t.Errorf("resuming ends at step %d with another field than at step %d: %v", resumed.steps, direct.steps, resumed.err)
	}
	if rough.reports == 0 || rough.steps >= direct.steps || rough.reports+resumed.reports != direct.reports {
		t.Errorf("%d and %d hundreds of steps do not make up %d", rough.reports, resumed.reports, direct.reports)
	}
}

func TestKeptCheckpointIsReadAndOthersAreRefused(t *testing.T) {
	sample, _ := hex.DecodeString("686561742076310a" + "0100000000000000" + "3200000000000000" + "0000000000000000" + "000000000000d03f")
	from := func(content []byte, size int) outcome {
		path := filepath.Join(t.TempDir(), "plate")
		if err := os.WriteFile(path, content, 0o600); err != nil {
			t.Fatal(err)
		}
		return solveFrom(t, 2, size, 1e-6, path)
	}
	if o := from(sample, 1); o.err != nil || o.steps != 50 || !slices.Equal(o.field, []float64{0.25}) {
		t.Errorf("the sample gives %+v", o)
	}
	for want, o := range map[string]outcome{"size 1, not 2": from(sample, 2), "damaged": from(sample[:36], 1), "not a checkpoint": from(nil, 1)} {
		if o.err == nil || !strings.Contains(o.err.Error(), want) {
			t.Errorf("%q is not in: %v", want, o.err)
		}
	}
}
