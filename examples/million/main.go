// Million takes any number of ranks through the steps that a large program
// begins with, checks every result, and says when rank 0 has finished each step.
//
//	navette run -n 1048576 --ranks-per-process 1048576 ./examples/million
package main

import (
	"fmt"
	"time"

	"github.com/navette-mpi/navette/mpi"
)

func main() {
	began := time.Now()
	mpi.Main(func(world *mpi.Comm) error {
		for _, step := range steps {
			if err := step.run(world); err != nil {
				return fmt.Errorf("%s: %w", step.name, err)
			}
			if world.Rank() == 0 {
				fmt.Printf("%7.2f s  %s\n", time.Since(began).Seconds(), step.name)
			}
		}
		return nil
	})
}
