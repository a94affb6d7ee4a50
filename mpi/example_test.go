package mpi_test

import (
	"fmt"
	"time"

	"github.com/navette-mpi/navette/mpi"
)

// Each rank passes a number to the next, round a ring. Run by itself, as here,
// the program is a ring of one.
func ExampleMain() {
	mpi.Main(func(world *mpi.Comm) error {
		const tag = 0
		next, previous := (world.Rank()+1)%world.Size(), (world.Rank()+world.Size()-1)%world.Size()
		got := make([]int, 1)
		received := world.Irecv(got, previous, tag)
		if err := world.Send([]int{100 + world.Rank()}, next, tag); err != nil {
			return err
		}
		select {
		case <-received.Done():
		case <-time.After(time.Minute):
			received.Cancel()
		}
		status, err := received.Wait()
		fmt.Println(got[:status.Count], "from rank", status.Source)
		return err
	})
	// Output: [100] from rank 0
}
