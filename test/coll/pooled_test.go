package coll

import (
	"cmp"
	"fmt"
	"maps"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/engine"
	"github.com/navette-mpi/navette/mpi"
)

// In a process of 512 ranks or more, plans are pooled and the leaves of trees have none.
var pooling = []placement.Block{{Processes: 1, RanksPerProcess: 512}, {Processes: 2, RanksPerProcess: 3}}

// inParts runs body on three communicators: 70 ranks of the large process; 40 of them
// shuffled among the other processes' ranks; and one of them with one other.
func inParts(body func(*mpi.Comm) error) func(*mpi.Comm) error {
	return func(world *mpi.Comm) error {
		color, key := mpi.Undefined, world.Rank()*7%11
		switch rank := world.Rank(); {
		case rank < 70:
			color = 0
		case rank == 70 || rank == 517:
			color = 1
		case rank >= 472:
			color = 2
		}
		part, err := world.Split(color, key)
		if err != nil || part == nil {
			return err
		}
		return body(part)
	}
}

func TestPooledPlansGiveTheSameResults(t *testing.T) {
	setup{blocks: pooling}.run(t, inParts(func(c *mpi.Comm) (err error) {
		for _, operation := range []string{"barrier", "bcast", "reduce", "allreduce", "gather"} {
			for i := 0; i < variants && err == nil; i += stride {
				err = variant(c, i, min(i%5, 2), i*5%c.Size()).try(operation)
			}
		}
		return err
	}))
}

type envelope struct {
	from, to placement.Endpoint
	bytes    int
}

// A census counts the messages sent.
type census struct {
	mu   sync.Mutex
	sent map[envelope]int
}

func (c *census) Observe(e *engine.Event) {
	if e.Kind == engine.RequestActivate && e.Send {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.sent[envelope{e.Rank.Endpoint(), e.Peer, e.Buffer.Size()}]++
	}
}

func TestLeavesSendWhatTheirPlansWould(t *testing.T) {
	for _, forcing := range []map[string]string{
		nil, {"collective-levels": "false"}, {"gather-algorithm": "direct", "reduce-algorithm": "binomial", "allreduce-algorithm": "doubling"},
	} {
		messages := func(body func(c *mpi.Comm, one, all []int, root int) error) map[envelope]int {
			seen := &census{sent: map[envelope]int{}}
			setup{blocks: pooling, settings: forcing, observer: seen}.run(t, inParts(func(c *mpi.Comm) error {
				return body(c, []int{1}, make([]int, c.Size()), c.Size()*2/3)
			}))
			return seen.sent
		}
		blocking := messages(func(c *mpi.Comm, one, all []int, root int) error {
			return cmp.Or(c.Barrier(), c.Bcast(one, root), c.Reduce(one, all[:1], mpi.Sum, root),
				c.Allreduce(one, one, mpi.Sum), c.Gather(one, all, root))
		})
		planned := messages(func(c *mpi.Comm, one, all []int, root int) error {
			return cmp.Or(mpi.Waitall(c.Ibarrier()), mpi.Waitall(c.Ibcast(one, root)), mpi.Waitall(c.Ireduce(one, all[:1], mpi.Sum, root)),
				mpi.Waitall(c.Iallreduce(one, one, mpi.Sum)), mpi.Waitall(c.Igather(one, all, root)))
		})
		if len(planned) == 0 || !maps.Equal(blocking, planned) {
			t.Errorf("with %v, the blocking calls send other messages: %d kinds for %d", forcing, len(blocking), len(planned))
		}
	}
}

func TestALeafOfTheWrongLengthFailsEveryRank(t *testing.T) {
	var causes atomic.Int32
	setup{blocks: oneProcess(512)}.run(t, func(c *mpi.Comm) error {
		values := make([]int, 2)
		if c.Rank() == 333 {
			values = values[:1]
		}
		err := c.Allreduce(values, values, mpi.Sum)
		if err == nil {
			return fmt.Errorf("rank %d has a result", c.Rank())
		}
		if !fault.IsSecondary(err) {
			causes.Add(1)
		}
		return c.Barrier()
	})
	if causes.Load() != 1 {
		t.Errorf("%d ranks claim the error, want 1", causes.Load())
	}
}
