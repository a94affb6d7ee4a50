package model

import (
	"github.com/navette-mpi/navette/internal/base/prefetch"
	"github.com/navette-mpi/navette/internal/transport"
)

// On a large machine each step of an event or a turn misses the cache. So the simulation looks ahead, and takes
// each step for many at once, in short loops whose misses overlap. Nothing here changes a result.

type lookahead struct {
	covered int // events that are left of the last batch

	batch    [batchSize]event
	segments []*segment
	arriving []*frame
	headers  [][]byte
	bodies   []transport.Source
}

// batchSize is enough events to hide the wait for each step, and few enough that their memory stays in the cache.
const batchSize = 256

// prefetchEvents loads what the next events will need.
func (s *Simulation) prefetchEvents() {
	n, events := &s.network, s.events.soon(s.batch[:0])
	s.covered, s.segments = len(events), s.segments[:0]
	for _, e := range events {
		switch e.kind {
		case segmentMoves:
			s.prefetchSegment(e.subject)
		case linkFrees:
			prefetch.Of(&n.links[e.subject])
		case rankResumes:
			prefetch.Of(&s.ranks[e.subject])
		}
	}
	// All the events of an instant come before its turns, so those of a long one are too early.
	turnsFollow := events[0].at != events[len(events)-1].at
	for _, e := range events {
		if e.kind == linkFrees {
			s.prefetchSegment(n.links[e.subject].first)
		} else if e.kind == rankResumes && turnsFollow {
			s.prefetchRank(&s.ranks[e.subject])
		}
	}
	s.arriving = s.arriving[:0]
	for _, g := range s.segments {
		if at := g.link(); at == noLink {
			s.arriving = append(s.arriving, g.frame)
			prefetch.Of(g.frame)
		} else if prefetch.Of(&n.links[at]); (g.hop+1)%aheadLinks == 0 {
			prefetch.Of(g.frame)
		}
	}
	s.prefetchArrivals()
}

func (s *Simulation) prefetchSegment(id int32) {
	g := &s.network.segments[id]
	s.segments = append(s.segments, g)
	prefetch.Of(g)
}

func (s *Simulation) prefetchArrivals() {
	s.headers, s.bodies = s.headers[:0], s.bodies[:0]
	for _, f := range s.arriving {
		prefetch.Of(&s.ranks[f.to])
		if s.headers = append(s.headers, f.header); f.source == nil {
			prefetch.Bytes(f.body)
		} else {
			prefetch.Of(&s.ranks[f.from])
			s.bodies = append(s.bodies, f.source)
		}
	}
	s.host.PrefetchDeliveries(s.headers, s.bodies)
}

func (s *Simulation) prefetchRank(r *rank) {
	if !r.prefetched {
		r.prefetched = true
		r.stack.Load()
		prefetch.Any(r.resume)
		prefetch.Any(r.suspend)
		s.host.PrefetchRank(int(r.number))
	}
}

// prefetchTurns comes before a rank's turn, and loads what it and the next ones will need.
func (s *Simulation) prefetchTurns(r *rank) {
	const next, later, frames = 3, 7, 3 // levels of the heap hold 1, 2 and 4 ranks
	s.prefetchRank(r)
	r.prefetched = false
	for i, number := range s.ready[:min(len(s.ready), later)] {
		if i < next {
			s.prefetchRank(&s.ranks[number])
		} else {
			prefetch.Of(&s.ranks[number])
		}
	}
	s.host.PrefetchRecords()
	free := s.network.freeFrames
	for _, f := range free[max(len(free)-frames, 0):] {
		prefetch.Of(f)
	}
}
