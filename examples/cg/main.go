// Cg solves Poisson's equation on the unit square by conjugate gradients.
//
//	navette run -n 4 ./examples/cg -size 512
//
// Each rank owns a band of the grid's rows. Dot products are exact sums, so the
// solver takes the same steps, bit for bit, on any number of ranks.
package main

import (
	"flag"
	"fmt"
	"math"
	"slices"

	"github.com/navette-mpi/navette/mpi"
)

func main() {
	size := flag.Int("size", 256, "points along each side of the grid")
	tolerance := flag.Float64("tolerance", 1e-8, "factor by which the residual must shrink")
	flag.Parse()
	mpi.Main(func(world *mpi.Comm) error {
		u, steps, err := solve(world, *size, *tolerance)
		if err != nil {
			return err
		}
		peak, err := world.ReduceOne(slices.Max(u), mpi.Max, 0)
		if err == nil && world.Rank() == 0 {
			fmt.Printf("converged in %d steps; the peak is %v\n", steps, peak)
		}
		return err
	})
}

// solve returns this rank's rows of u, where -∇²u = 1 and u = 0 on the boundary.
func solve(world *mpi.Comm, size int, tolerance float64) (u []float64, steps int, err error) {
	if size < world.Size() {
		return nil, 0, fmt.Errorf("%d rows are too few for %d ranks: raise -size", size, world.Size())
	}
	points := size * ((world.Rank()+1)*size/world.Size() - world.Rank()*size/world.Size())
	u, product := make([]float64, points), make([]float64, points)
	residual := slices.Repeat([]float64{1 / float64((size+1)*(size+1))}, points)
	withHalo := make([]float64, size+points+size)
	direction := withHalo[size : size+points]
	copy(direction, residual)

	squared, err := dot(world, residual, residual)
	if err != nil {
		return nil, 0, err
	}
	for goal := tolerance * math.Sqrt(squared); steps < 10*size; steps++ {
		if math.Sqrt(squared) <= goal {
			return u, steps, nil
		}
		if err := exchangeHalo(world, withHalo, size); err != nil {
			return nil, 0, err
		}
		laplacian(product, withHalo, size)
		curvature, err := dot(world, direction, product)
		if err != nil {
			return nil, 0, err
		}
		stride, previous := squared/curvature, squared
		for i := range u {
			u[i] += stride * direction[i]
			residual[i] -= stride * product[i]
		}
		if squared, err = dot(world, residual, residual); err != nil {
			return nil, 0, err
		}
		for i, r := range residual {
			direction[i] = r + squared/previous*direction[i]
		}
	}
	return nil, 0, fmt.Errorf("no convergence in %d steps: raise -tolerance", steps)
}

// dot returns the dot product of two distributed vectors.
func dot(world *mpi.Comm, a, b []float64) (float64, error) {
	var mine mpi.ExactSum
	for i := range a {
		mine.Add(a[i] * b[i])
	}
	total, err := world.AllreduceOne(mine, mpi.Sum)
	return total.Float64(), err
}

// exchangeHalo fills the first and last rows of band from the neighbouring ranks.
func exchangeHalo(world *mpi.Comm, band []float64, width int) error {
	above, below := world.Rank()-1, world.Rank()+1
	if above < 0 {
		above = mpi.ProcNull
	}
	if below == world.Size() {
		below = mpi.ProcNull
	}
	last := len(band) - width
	return mpi.Waitall(
		world.Irecv(band[:width], above, 0),
		world.Irecv(band[last:], below, 0),
		world.Isend(band[width:2*width], above, 0),
		world.Isend(band[last-width:last], below, 0),
	)
}

// laplacian applies the five-point stencil to the inner rows of band.
func laplacian(result, band []float64, width int) {
	for i := range result {
		at, column := i+width, i%width
		result[i] = 4*band[at] - band[at-width] - band[at+width]
		if column > 0 {
			result[i] -= band[at-1]
		}
		if column < width-1 {
			result[i] -= band[at+1]
		}
	}
}
