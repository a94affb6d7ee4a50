package engine

import "github.com/navette-mpi/navette/internal/base/sharedmem"

// A Generation numbers one use of a Request, so that the engine can recycle it though
// copies of its pointer remain. It does so only if the receive ends as expected: with the
// source and tag that it named, and a full buffer. So whoever finds a request recycled
// knows the outcome without it, and a loop of such receives leaves no garbage. Fresh
// memory for every request would cost a quarter of a small receive.
type Generation uint8

// Pinned is for a request that is never recycled.
const Pinned Generation = 0

// MaxRecycledBytes is the longest buffer of a receive whose request is recycled.
const MaxRecycledBytes = 1<<16 - 1

// Recycled reports whether that use of r is over. It needs no lock.
func (g Generation) Recycled(r *Request) bool { return g != Pinned && r.recycled.Load() >= uint64(g) }

// nextGeneration returns Pinned once the request has used up its numbers.
func (op *operation) nextGeneration() Generation {
	g := Generation(op.request.recycled.Load() + 1)
	op.recyclable = g != Pinned
	return g
}

func (s *freeLists) recycleRequest(r *Request) {
	sharedmem.StoreRelease(&r.recycled, r.recycled.Load()+1)
	if len(s.requests) < keptRecords {
		s.requests = append(s.requests, r)
	}
}

// Pin keeps a request from being recycled, and returns false if it is too late for that.
func (p *Process) Pin(r *Request, g Generation) bool {
	if g == Pinned {
		return true
	}
	p.lock()
	defer p.unlock()
	if g.Recycled(r) {
		return false
	}
	if r.op != nil {
		r.op.recyclable = false
	}
	return true
}
