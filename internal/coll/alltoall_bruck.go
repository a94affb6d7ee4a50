package coll

// bruckAlltoall (Bruck et al., 1997) files each block under the distance it has to travel, and in
// round k forwards those whose distance has bit k set. For small blocks.
// Cost: ⌈log n⌉(α + mβ/2).
func (s *schedule) bruckAlltoall(t task) {
	send, recv := t.sendBlocks, t.recvBlocks
	block, after := recv.Size(), t.size-t.me
	all := s.scratch.bytes(t.size * block)
	out, in := s.scratch.bytes(t.size/2*block), s.scratch.bytes(t.size/2*block)
	s.copy(all.Sub(0, after*block), send.Sub(t.me*send.Count, after*send.Count))
	s.copy(all.Sub(after*block, t.me*block), send.Sub(0, t.me*send.Count))
	for bit := 1; bit < t.size && bit > 0; bit *= 2 {
		run := bit * block
		moved := (t.size/bit/2*bit + t.size/bit%2*(t.size%bit)) * block
		s.steps = append(s.steps, step{local: collectOddRuns, dst: out, left: all, number: run})
		s.send(&t, t.around(bit), out.Sub(0, moved))
		s.recv(&t, t.around(-bit), in.Sub(0, moved))
		s.steps = append(s.steps, step{local: replaceOddRuns, dst: all, left: in, number: run})
		s.wait()
	}
	// The block filed under distance d now comes from member me-d.
	s.steps = append(s.steps, step{local: reverseBlocks, dst: all, number: block})
	s.copy(recv.Sub(0, (t.me+1)*recv.Count), all.Sub((after-1)*block, (t.me+1)*block))
	s.copy(recv.Sub((t.me+1)*recv.Count, (after-1)*recv.Count), all.Sub(0, (after-1)*block))
}

func collectOddRuns(_ *plan, s *step) error {
	out, _ := s.dst.Bytes()
	all, _ := s.left.Bytes()
	for at := s.number; at < len(all); at += 2 * s.number {
		out = out[copy(out, all[at:min(at+s.number, len(all))]):]
	}
	return nil
}

func replaceOddRuns(_ *plan, s *step) error {
	all, _ := s.dst.Bytes()
	in, _ := s.left.Bytes()
	for at := s.number; at < len(all); at += 2 * s.number {
		in = in[copy(all[at:min(at+s.number, len(all))], in):]
	}
	return nil
}

func reverseBlocks(_ *plan, s *step) error {
	all, _ := s.dst.Bytes()
	for low, high := 0, len(all)-s.number; low < high; low, high = low+s.number, high-s.number {
		for i := range s.number {
			all[low+i], all[high+i] = all[high+i], all[low+i]
		}
	}
	return nil
}
