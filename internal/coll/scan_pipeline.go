package coll

// pipelineScan adds strictly from left to right.
func (s *schedule) pipelineScan(t task) {
	if t.me == 0 {
		s.copy(t.recv, t.send)
	}
	t.unit = max(1, pipelineSegment/max(1, t.recv.Type.Size()))
	s.repeat(t.segments()+1, t, func(s *schedule, t task, turn int) {
		if turn > 0 && t.me+1 < t.size {
			s.send(&t, t.me+1, t.segmentOf(t.recv, turn-1))
		}
		if turn < t.segments() && t.me > 0 {
			s.recvReduce(&t, t.me-1, t.segmentOf(t.recv, turn), t.segmentOf(t.send, turn))
		}
	})
}
