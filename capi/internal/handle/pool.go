package handle

import (
	"runtime"
	"sync/atomic"
	"time"
)

// A Pool holds vacant slots of a table. A slot returns to the pool that it came from, so
// threads that draw on different pools share no lock.
type Pool[T any] struct {
	// Serial is set when the program has promised that one thread at a time adds and removes.
	Serial bool          `c:"shared"`
	held   atomic.Uint32 `c:"shared"` // the lock, which C takes too
	vacant []*slot[T]    `c:"shared"`
}

// Lock is for a series of calls of Vacate.
func (p *Pool[T]) Lock() {
	if !p.Serial {
		p.lockShared()
	}
}

// lockShared does not queue, since the lock is held for some instructions only.
func (p *Pool[T]) lockShared() {
	const yieldsBeforeSleep = 16
	for tries := 0; !p.held.CompareAndSwap(0, 1); tries++ {
		if tries < yieldsBeforeSleep {
			runtime.Gosched()
		} else {
			time.Sleep(time.Microsecond) // the holder has lost its core
		}
	}
}

// Unlock ends that.
func (p *Pool[T]) Unlock() {
	if !p.Serial {
		p.held.Store(0)
	}
}

// Vacate ends the handle of s, which is p's, and keeps its object's memory for the next. The lock must be held.
func (p *Pool[T]) Vacate(s *slot[T]) {
	s.handle = (s.handle + oneUse) ^ vacancy
	if s.handle < oneUse { // the count has wrapped
		s.handle += oneUse
	}
	p.vacant = append(p.vacant, s)
}
