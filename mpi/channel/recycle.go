package channel

import (
	"sync"
	"sync/atomic"

	"github.com/navette-mpi/navette/internal/base/sharedmem"
)

// A lease counts the uses of a message's state, so that a message that has ended is refused. It is odd during one.
type lease struct {
	use    atomic.Uint64
	pooled bool
}

// take returns the number of a new use, unless one is under way.
func (l *lease) take() (use uint64, taken bool) {
	use = l.use.Load() | 1
	return use, l.use.CompareAndSwap(use-1, use)
}

func (l *lease) end(use uint64) { sharedmem.StoreRelease(&l.use, use+1) }

// A channel keeps the state of one message each way, which is quicker to take than one of these.
var (
	packings   = sync.Pool{New: func() any { return &packing{lease: lease{pooled: true}} }}
	unpackings = sync.Pool{New: func() any { return &unpacking{lease: lease{pooled: true}} }}
)

// anotherPacking is for the first message, and for one that overlaps the one that has the channel's own.
func (ch *Channel) anotherPacking() (s *packing, use uint64) {
	if ch.packing.Load() == nil {
		s = new(packing)
		defer ch.packing.Store(s)
	} else {
		s = packings.Get().(*packing)
	}
	s.channel = ch
	use, _ = s.take()
	return s, use
}

func (ch *Channel) takeUnpacking() (s *unpacking, use uint64) {
	if s = ch.unpacking.Load(); s == nil {
		s = new(unpacking)
		defer ch.unpacking.Store(s)
	} else if use, taken := s.take(); taken {
		return s, use
	} else {
		s = unpackings.Get().(*unpacking)
	}
	s.channel = ch
	use, _ = s.take()
	return s, use
}
