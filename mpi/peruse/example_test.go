package peruse_test

import (
	"errors"
	"fmt"

	"github.com/navette-mpi/navette/mpi"
	"github.com/navette-mpi/navette/mpi/peruse"
)

// A callback notes the tags of the messages that come before their receive.
func Example() {
	mpi.Main(func(world *mpi.Comm) error {
		var early []int
		h, err := peruse.Register(world, peruse.MsgInsertInUnexQ, func(s *peruse.Spec) { early = append(early, s.Tag) })
		if err != nil {
			return err
		}
		me, sent, got := world.Rank(), []int{1}, make([]int, 1)
		err = errors.Join(
			h.Activate(),
			mpi.Waitall(world.Irecv(got, me, 1), world.Isend(sent, me, 1)),
			mpi.Waitall(world.Isend(sent, me, 2), world.Irecv(got, me, 2)),
			h.Release(),
		)
		fmt.Println("early tags:", early)
		return err
	})
	// Output: early tags: [2]
}
