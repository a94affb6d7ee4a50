package main

import (
	"fmt"
	"math"

	"github.com/navette-mpi/navette/mpi"
)

const (
	checkEvery  = 50   // steps between tests of convergence
	reportEvery = 100  // between reports of progress
	saveEvery   = 1000 // and between checkpoints
)

// A band is one rank's rows, with a border of one point all round. The border
// holds the plate's fixed edge or a copy of a neighbour's row.
type band struct {
	size        int // of the plate
	first, rows int
	up, down    int // neighbours
	points      []float64
}

func newBand(world *mpi.Comm, size int) *band {
	// With more ranks than rows, the last ranks get none.
	rank, working := world.Rank(), min(world.Size(), size)
	start := func(rank int) int { return min(rank, working) * size / working }
	b := &band{size: size, first: start(rank), rows: start(rank+1) - start(rank), up: mpi.ProcNull, down: mpi.ProcNull}
	if rank > 0 && rank < working {
		b.up = rank - 1
	}
	if rank+1 < working {
		b.down = rank + 1
	}
	b.points = make([]float64, (b.rows+2)*(size+2))
	for y := 1; y <= b.rows; y++ {
		if row := b.first + y - 1; row >= size/2 && row < size*7/8 {
			b.row(y)[0] = 0.8
		}
	}
	if rank == 0 {
		for x := range b.row(0) {
			b.row(0)[x] = 1
		}
	}
	return b
}

func (b *band) row(y int) []float64 { return b.points[y*(b.size+2):][:b.size+2] }

func (b *band) exchangeBorders(world *mpi.Comm) error {
	const tag = 0
	return mpi.Waitall(
		world.Irecv(b.row(0), b.up, tag),
		world.Irecv(b.row(b.rows+1), b.down, tag),
		world.Isend(b.row(1), b.up, tag),
		world.Isend(b.row(b.rows), b.down, tag),
	)
}

// relax moves the points of one colour of a chessboard towards the mean of
// their neighbours, which all have the other colour, so order does not matter.
// It returns the largest change.
func (b *band) relax(colour int) (largest float64) {
	overshoot := 2 / (1 + math.Sin(math.Pi/float64(b.size+1)))
	for y := 1; y <= b.rows; y++ {
		above, here, below := b.row(y-1), b.row(y), b.row(y+1)
		for x := 1 + (b.first+y+colour)%2; x <= b.size; x += 2 {
			change := overshoot * ((above[x]+below[x]+here[x-1]+here[x+1])/4 - here[x])
			here[x] += change
			largest = max(largest, math.Abs(change))
		}
	}
	return largest
}

// solve returns the whole field, row by row, on rank 0. Unless checkpoint is
// empty, it resumes from that file and saves to it.
func solve(world *mpi.Comm, size int, tolerance float64, checkpoint string, report func(step int, change float64)) (field []float64, steps int, err error) {
	const finest = 1e-12 // below this, rounding keeps the points moving
	if size < 1 || size > 1<<14 || !(tolerance >= finest) {
		return nil, 0, fmt.Errorf("the size must be 1 to %d and the tolerance at least %g, not %d and %g", 1<<14, finest, size, tolerance)
	}
	b := newBand(world, size)
	change := []float64{math.Inf(1)}
	if checkpoint != "" {
		saved, err := b.resume(world, checkpoint)
		if err != nil {
			return nil, 0, err
		} else if saved != nil {
			steps, change[0] = saved.Steps, saved.Change
		}
	}
	for change[0] > tolerance {
		steps++
		largest := 0.0
		for colour := range 2 {
			if err := b.exchangeBorders(world); err != nil {
				return nil, 0, err
			}
			largest = max(largest, b.relax(colour))
		}
		if steps%checkEvery == 0 {
			if err := world.Allreduce([]float64{largest}, change, mpi.Max); err != nil {
				return nil, 0, err
			}
		}
		if steps%reportEvery == 0 {
			report(steps, change[0])
		}
		if checkpoint != "" && (steps%saveEvery == 0 || change[0] <= tolerance) {
			if err := b.save(world, checkpoint, steps, change[0]); err != nil {
				return nil, 0, err
			}
		}
	}
	var mine []float64
	for y := 1; y <= b.rows; y++ {
		mine = append(mine, b.row(y)[1:size+1]...)
	}
	all, err := world.GatherParts(mine, 0)
	return all.Data, steps, err
}
