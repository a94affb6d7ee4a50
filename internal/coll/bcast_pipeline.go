package coll

import "github.com/navette-mpi/navette/internal/data/datatype"

const pipelineSegment = 256 << 10

// bcastBytes runs an algorithm that cuts the buffer. Members may describe the
// same data by different types, so the cuts are made in its wire form.
func (s *schedule) bcastBytes(t task, build func(*schedule, task)) {
	typed := t.recv
	if bytes, plain := typed.Bytes(); plain && len(bytes) > 0 {
		t.recv = datatype.BytesOf(bytes)
		build(s, t)
		return
	}
	t.recv = s.scratch.bytes(typed.Size())
	if t.me == t.root {
		s.copy(t.recv, typed)
	}
	build(s, t)
	if t.me != t.root {
		s.copy(typed, t.recv)
	}
}

// pipelineBcast has the members form a chain, in which each passes one segment on while it
// receives the next. Cost, with k segments: (n + k - 2)(α + mβ/k).
func (s *schedule) pipelineBcast(t task) {
	s.bcastBytes(t, func(s *schedule, t task) {
		t.unit = pipelineSegment
		s.repeat(t.segments()+1, t, func(s *schedule, t task, iteration int) {
			if iteration > 0 && t.around(1) != t.root {
				s.send(&t, t.around(1), t.segmentOf(t.recv, iteration-1))
			}
			if iteration < t.segments() && t.me != t.root {
				s.recv(&t, t.around(-1), t.segmentOf(t.recv, iteration))
			}
		})
	})
}
