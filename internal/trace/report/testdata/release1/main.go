// Stencil is the program whose trace lies beside it, as release 9e08f0e recorded it on 4 ranks. Rank 2 is slow.
package main

import (
	"errors"
	"time"

	"github.com/navette-mpi/navette/mpi"
)

func main() { mpi.Main(run) }

func run(world *mpi.Comm) error {
	rank, size := world.Rank(), world.Size()
	edge, halo := make([]float64, 64), make([]float64, 64)
	for range 5 {
		if rank == 2 {
			time.Sleep(50 * time.Millisecond)
		}
		_, err := world.Sendrecv(edge, (rank+1)%size, 0, halo, (rank+size-1)%size, 0)
		if err := errors.Join(err, world.Allreduce(edge, halo, mpi.Sum)); err != nil {
			return err
		}
	}
	f, err := world.FileOpen("plate", mpi.ModeCreate|mpi.ModeWriteOnly|mpi.ModeDeleteOnClose)
	if err != nil {
		return err
	}
	column := mpi.Subarray[float64]([]int{len(edge), size}, []int{len(edge), 1}, []int{0, rank})
	return errors.Join(f.SetView(mpi.View[float64]{Layout: column}), f.WriteAll(edge), f.Close())
}
