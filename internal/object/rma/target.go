package rma

import (
	"math/bits"
	"sync"
	"sync/atomic"

	"github.com/navette-mpi/navette/internal/base/placement"
)

// A target is an origin's state for one rank. It is made on first use.
type target struct {
	rank        int           `c:"shared"`
	accessRight atomic.Uint32 `c:"shared"` // on which accesses are allowed now; 0 if there is none yet
	memory      *memory       `c:"shared"` // if direct
	remote      *remote       // otherwise

	listed int // 1 more than its index among the epoch's targets, or 0; under Window.mu

	// mu guards the rest, and remote. It is held across waits for this target.
	mu       sync.Mutex
	endpoint placement.Endpoint
	held     lockMode
}

// accessRight is the reason why an origin may access a target.
type accessRight = uint32

const (
	byFence   accessRight = iota + 1
	byPost                // the target has named the origin in Post
	byLock                // the origin holds the target's lock
	byPromise             // NoCheck: nobody holds a lock that conflicts
)

// targetTable finds targets by rank without a lock, in memory that follows their number.
type targetTable struct {
	slots atomic.Pointer[targetSlots] `c:"shared"`
	count int                         // under Window.mu
}

// targetSlots is open-addressed, and at most half full.
type targetSlots struct {
	list   []atomic.Pointer[target] `c:"shared"`
	shift  uint                     `c:"shared"`
	former *targetSlots             // which C may still be reading, unseen by the collector
}

const golden = 0x9e3779b9

func (s *targetSlots) slotOf(rank int) *atomic.Pointer[target] {
	for i := uint32(rank) * golden >> (s.shift & 31); ; i = (i + 1) & uint32(len(s.list)-1) {
		if t := s.list[i].Load(); t == nil || t.rank == rank {
			return &s.list[i]
		}
	}
}

// find returns the target of a rank, or nil.
func (table *targetTable) find(rank int) *target {
	if s := table.slots.Load(); s != nil {
		// The empty slot that ended the search may have been filled since.
		if t := s.slotOf(rank).Load(); t != nil && t.rank == rank {
			return t
		}
	}
	return nil
}

func (table *targetTable) add(t *target) {
	s := table.slots.Load()
	if table.count++; s == nil || 2*table.count > len(s.list) {
		width := bits.Len(uint(2 * table.count))
		grown := &targetSlots{make([]atomic.Pointer[target], 1<<width), uint(32 - width), s}
		for i := 0; s != nil && i < len(s.list); i++ {
			if old := s.list[i].Load(); old != nil {
				grown.slotOf(old.rank).Store(old)
			}
		}
		s = grown
		defer table.slots.Store(s)
	}
	s.slotOf(t.rank).Store(t)
}

// target returns the state for a valid rank. The caller holds w.mu.
func (w *Window) target(rank int) *target {
	if t := w.targets.find(rank); t != nil {
		return t
	}
	t := &target{rank: rank, endpoint: w.comm.Group().Endpoint(rank), memory: w.addressable(rank)}
	if t.memory == nil {
		t.remote = new(remote)
		w.anyRemote.Store(true)
	}
	w.targets.add(t)
	return t
}
