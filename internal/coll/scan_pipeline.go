package coll

// pipelineScan adds strictly from left to right, along a chain.
// Cost, with k segments: (n + k - 2)(α + mβ/k).
func (s *schedule) pipelineScan(t task) {
	if t.me == 0 {
		s.copy(t.recv, t.send)
	}
	t.unit = max(1, pipelineSegment/max(1, t.recv.Type.Size()))
	s.repeat(t.segments()+1, t, func(s *schedule, t task, iteration int) {
		if iteration > 0 && t.me+1 < t.size {
			s.send(&t, t.me+1, t.segmentOf(t.recv, iteration-1))
		}
		if iteration < t.segments() && t.me > 0 {
			s.recvReduce(&t, t.me-1, t.segmentOf(t.recv, iteration), t.segmentOf(t.send, iteration))
		}
	})
}
