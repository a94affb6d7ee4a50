// Command gopeer is rank 1 beside go_peer.c, and disagrees with it in all that C libraries let pass.
package main

import (
	"errors"
	"fmt"
	"math"

	"github.com/navette-mpi/navette/mpi"
)

func main() {
	mpi.Main(func(world *mpi.Comm) error {
		bits := []uint64{0}
		_, unreceived := world.Recv(bits, 0, 0)
		sum, unsummed := 0, world.Send(bits, 0, 0)
		if unsummed == nil {
			sum, unsummed = world.AllreduceOne(2, mpi.Sum)
		}
		fmt.Println("Go has", math.Float64frombits(bits[0]), "and", sum)
		return errors.Join(unreceived, unsummed, world.Bcast(bits, 1))
	})
}
