// Heat finds the steady temperature of a square plate with a hot top edge and a
// warm patch on its left one. Each rank relaxes a band of rows and trades
// border rows with its neighbours. The result is the same, to the bit, on any
// number of ranks.
//
//	navette run -n 4 ./examples/heat -size 256 -o heat.png
package main

import (
	"flag"
	"fmt"

	"github.com/navette-mpi/navette/mpi"
)

func main() {
	size := flag.Int("size", 256, "points along each side of the plate")
	tolerance := flag.Float64("tolerance", 1e-6, "stop when no point changes by more in a step")
	output := flag.String("o", "heat.png", "the picture to write")
	checkpoint := flag.String("checkpoint", "", "a file to save the plate in now and then, and to resume from")
	flag.Parse()

	mpi.Main(func(world *mpi.Comm) error {
		field, steps, err := solve(world, *size, *tolerance, *checkpoint, func(step int, change float64) {
			if world.Rank() == 0 {
				fmt.Printf("step %6d: largest change %.2e\n", step, change)
			}
		})
		if err != nil || world.Rank() != 0 {
			return err
		}
		fmt.Printf("converged after %d steps on %d ranks; writing %s\n", steps, world.Size(), *output)
		return writePicture(*output, field, *size)
	})
}
