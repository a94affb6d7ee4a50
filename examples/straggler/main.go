// Straggler is a program to trace. Its ranks work, swap with their neighbours and
// sum, but every third step one of them has more to do.
//
//	navette run -n 8 --trace t ./examples/straggler
//	navette trace report t --html report.html
package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/navette-mpi/navette/mpi"
)

const steps = 9

func main() { mpi.Main(run) }

func run(world *mpi.Comm) error {
	rank, size := world.Rank(), world.Size()
	edge, halo := make([]float64, 512), make([]float64, 512)
	total := 0.0
	for step := range steps {
		solve(world, step)
		edge[0] = float64(rank)
		sent := world.Isend(edge, (rank+1)%size, step)
		_, err := world.Recv(halo, (rank+size-1)%size, step)
		if err := errors.Join(err, mpi.Waitall(sent)); err != nil {
			return err
		}
		if total, err = world.AllreduceOne(halo[0], mpi.Sum); err != nil {
			return err
		}
	}
	if rank == 0 {
		fmt.Println("the ranks sum to", total)
	}
	return nil
}

// solve stands for a step's computation.
func solve(world *mpi.Comm, step int) {
	defer world.Region("solve").End()
	time.Sleep(20 * time.Millisecond)
	if world.Rank() == world.Size()/2 && step%3 == 1 {
		defer world.Region("refine").End()
		time.Sleep(30 * time.Millisecond)
	}
}
