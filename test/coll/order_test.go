package coll

import (
	"errors"
	"fmt"
	"testing"

	"github.com/navette-mpi/navette/mpi"
)

func TestRanksMayInterleaveBlockingAndNonBlockingCallsDifferently(t *testing.T) {
	setup{blocks: oneHost(3)}.run(t, func(c *mpi.Comm) (err error) {
		started, blocking := []int{1}, []int{10}
		if c.Rank() > 0 {
			err = c.Allreduce(blocking, blocking, mpi.Sum)
		}
		request := c.Iallreduce(started, started, mpi.Sum)
		if c.Rank() == 0 {
			err = c.Allreduce(blocking, blocking, mpi.Sum)
		}
		if err = errors.Join(err, second(request.Wait())); err == nil && (started[0] != 3 || blocking[0] != 30) {
			return fmt.Errorf("the sums are %d and %d, want 3 and 30", started[0], blocking[0])
		}
		return err
	})
}
