package main

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/navette-mpi/navette/mpi"
)

// bounce has all ranks talk to each other. Then ranks 0 and 1 alone bounce 8 bytes, and
// rank 0 prints the median of the nanoseconds that these need one way.
func bounce(world *mpi.Comm) error {
	const batches, trips = 41, 4000
	me, message := world.Rank(), make([]byte, 8)
	err := world.Alltoall(make([]int, world.Size()), make([]int, world.Size()))
	times := make([]time.Duration, batches)
	for batch := 0; me < 2 && batch < batches; batch++ {
		start := time.Now()
		for turn := 0; turn < 2*trips && err == nil; turn++ {
			if turn%2 == me {
				err = world.Send(message, 1-me, 0)
			} else {
				_, err = world.Recv(message, 1-me, 0)
			}
		}
		times[batch] = time.Since(start)
	}
	if slices.Sort(times); me == 0 {
		fmt.Println(float64(times[batches/2].Nanoseconds()) / (2 * trips))
	}
	return cmp.Or(err, world.Barrier())
}
