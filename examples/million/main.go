// Million takes any number of ranks through the steps that a large program
// begins with, checks every result, and says how long each step took.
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
			if err := world.Barrier(); err != nil {
				return err
			}
			if world.Rank() == 0 {
				fmt.Printf("%-20s %8.3f s\n", step.name, time.Since(began).Seconds())
				began = time.Now()
			}
		}
		if world.Rank() == 0 {
			fmt.Println("every result is right on", world.Size(), "ranks")
		}
		return nil
	})
}
