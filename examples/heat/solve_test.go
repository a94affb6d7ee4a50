package main

import (
	"image/png"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/navette-mpi/navette/mpi"
	"github.com/navette-mpi/navette/mpi/mpitest"
)

const testSize = 9

func solveOn(t *testing.T, ranks int) (field []float64) {
	mpitest.Run(t, ranks, func(_ testing.TB, world *mpi.Comm) error {
		whole, _, err := solve(world, testSize, 1e-10, "", func(int, float64) {})
		if world.Rank() == 0 {
			field = whole
		}
		return err
	})
	return field
}

func TestFieldIsTheSameOnAnyNumberOfRanks(t *testing.T) {
	alone := solveOn(t, 1)
	for _, ranks := range []int{2, 3, 4, 7, testSize, testSize + 3} {
		if !slices.Equal(solveOn(t, ranks), alone) {
			t.Errorf("%d ranks give another field than one does", ranks)
		}
	}
}

func TestEachPointIsTheMeanOfItsNeighbours(t *testing.T) {
	field := solveOn(t, 3)
	for y := 1; y < testSize-1; y++ {
		for x := 1; x < testSize-1; x++ {
			i := y*testSize + x
			mean := (field[i-1] + field[i+1] + field[i-testSize] + field[i+testSize]) / 4
			if math.Abs(field[i]-mean) > 1e-9 || field[i] <= 0 || field[i] >= 1 {
				t.Errorf("point (%d, %d) is %g, and its neighbours' mean %g", x, y, field[i], mean)
			}
		}
	}
}

func TestPictureIsBrightestAtTheHotEdge(t *testing.T) {
	path := filepath.Join(t.TempDir(), "heat.png")
	if err := writePicture(path, solveOn(t, 2), testSize); err != nil {
		t.Fatal(err)
	}
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	picture, err := png.Decode(file)
	if err != nil {
		t.Fatal(err)
	}
	_, top, _, _ := picture.At(testSize/2, 0).RGBA()
	_, bottom, _, _ := picture.At(testSize/2, testSize-1).RGBA()
	if top <= bottom {
		t.Errorf("green is %d at the top and %d at the bottom", top, bottom)
	}
}
