package coll

import (
	"sync/atomic"
	"testing"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/mpi"
)

func TestOnlyTheRankThatMetAnErrorClaimsIt(t *testing.T) {
	var causes, secondary atomic.Int32
	setup{blocks: oneHost(4), settings: map[string]string{"allreduce-algorithm": "binomial"}}.run(t, func(c *mpi.Comm) error {
		length := 10
		if c.Rank() == 3 {
			length = 9
		}
		if err := c.Allreduce(data(0, 0, length), blank(length), mpi.Sum); fault.IsSecondary(err) {
			secondary.Add(1)
		} else if err != nil {
			causes.Add(1)
		}
		return nil
	})
	if causes.Load() != 1 || secondary.Load() != 3 {
		t.Errorf("%d ranks claim the error and %d call it secondary, want 1 and 3", causes.Load(), secondary.Load())
	}
}
