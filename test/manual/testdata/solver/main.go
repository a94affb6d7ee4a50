// Solver stands for the reader's own program. With an argument that names a mistake, it makes it.
package main

import (
	"os"
	"slices"

	"github.com/navette-mpi/navette/mpi"
)

func main() { mpi.Main(run) }

func run(world *mpi.Comm) (err error) {
	other := 1 - world.Rank()
	switch {
	case slices.Contains(os.Args, "wrong-tag"):
		world.Isend([]int32{1}, other, 8)
		_, err = world.Recv(make([]int32, 1), other, 7)
	case slices.Contains(os.Args, "wrong-type"):
		err = pass(world, make([]float32, 2))
	case slices.Contains(os.Args, "short-buffer"):
		err = pass(world, make([]int32, 1))
	default:
		_, err = world.AllreduceOne(world.Rank(), mpi.Sum)
	}
	return err
}

func pass[T any](world *mpi.Comm, into []T) error {
	if world.Rank() == 0 {
		return world.Send([]int32{1, 2}, 1, 7)
	}
	_, err := world.Recv(into, 0, 7)
	return err
}
