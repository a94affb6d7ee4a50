// Spawn is a job that grows: it starts more ranks of its own program, merges
// with them, and has all of them work out pi. It needs navette in PATH to run alone.
//
//	navette run -n 1 ./examples/spawn -more 3
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"

	"github.com/navette-mpi/navette/mpi"
)

func main() {
	more := flag.Int("more", 3, "ranks to spawn")
	flag.Parse()
	mpi.Main(func(world *mpi.Comm) (err error) {
		others := world.Parent()
		spawned := others != nil
		if !spawned {
			if others, err = spawnSelf(world, *more); err != nil {
				return err
			}
		}
		all, err := others.Merge(spawned)
		if err != nil {
			return err
		}
		pi, err := all.ReduceOne(share(all.Rank(), all.Size()), mpi.Sum, 0)
		if err == nil && all.Rank() == 0 {
			fmt.Printf("%d ranks have grown to %d, and pi is %.9f\n", world.Size(), all.Size(), pi)
		}
		return errors.Join(err, all.Disconnect(), others.Disconnect())
	})
}

func spawnSelf(world *mpi.Comm, ranks int) (*mpi.Comm, error) {
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	return world.Spawn(0, mpi.Command{Path: program, Ranks: ranks})
}

// share integrates 4/(1+x²) over a rank's strips of the unit interval.
func share(rank, ranks int) (area float64) {
	const strips = 1_000_000
	for i := rank; i < strips; i += ranks {
		x := (float64(i) + 0.5) / strips
		area += 4 / (1 + x*x) / strips
	}
	return area
}
