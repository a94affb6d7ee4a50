// Workload is what tools/simgrid/compare simulates: "workload allreduce|halo
// ROUNDS". It is the twin of workload.c there, and does the same checks.
package main

import (
	"errors"
	"flag"
	"fmt"
	"strconv"

	"github.com/navette-mpi/navette/mpi"
)

// edge is the words that the halo sends one way. Twice as many go the other.
const edge = 128

func main() {
	flag.Parse()
	mpi.Main(func(world *mpi.Comm) error {
		work := map[string]func(*mpi.Comm, int) error{"allreduce": allreduce, "halo": halo}[flag.Arg(0)]
		rounds, err := strconv.Atoi(flag.Arg(1))
		if work == nil || err != nil {
			return errors.New("usage: workload allreduce|halo ROUNDS")
		}
		if err := work(world, rounds); err != nil || world.Rank() != 0 {
			return err
		}
		_, err = fmt.Printf("modelled %.1f us a round\n", 1e6*world.Wtime()/float64(rounds))
		return err
	})
}

func allreduce(world *mpi.Comm, rounds int) error {
	n, mine, sum := float64(world.Size()), make([]float64, 1), make([]float64, 1)
	for round := range rounds {
		mine[0] = float64(world.Rank() + round)
		if err := world.Allreduce(mine, sum, mpi.Sum); err != nil {
			return err
		}
		if sum[0] != n*(n-1)/2+n*float64(round) {
			return errors.New("wrong sum")
		}
	}
	return nil
}

func halo(world *mpi.Comm, rounds int) error {
	dims := make([]int, 2)
	if err := mpi.DimsCreate(world.Size(), dims); err != nil {
		return err
	}
	row, column := world.Rank()/dims[1], world.Rank()%dims[1]
	at := func(row, column int) int { return (row+dims[0])%dims[0]*dims[1] + (column+dims[1])%dims[1] }
	neighbors := [2][2]int{{at(row-1, column), at(row+1, column)}, {at(row, column-1), at(row, column+1)}}
	out, in := make([]int32, 2*edge), make([]int32, 3*edge)
	for round := range rounds {
		for i := range out {
			out[i] = int32(world.Rank() + round)
		}
		for _, pair := range neighbors {
			before, after := pair[0], pair[1]
			err := mpi.Waitall(world.Irecv(in[:edge], before, 0), world.Irecv(in[edge:], after, 1),
				world.Isend(out[:edge], after, 0), world.Isend(out, before, 1))
			if err != nil {
				return err
			}
			if int(in[edge-1]) != before+round || int(in[3*edge-1]) != after+round {
				return errors.New("wrong edge")
			}
		}
	}
	return nil
}
