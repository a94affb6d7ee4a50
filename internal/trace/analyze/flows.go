package analyze

import "github.com/navette-mpi/navette/internal/trace/format"

// A Flow is messages of one size from one rank to another.
type Flow struct {
	From, To     int32
	Count, Bytes int64 // Bytes of each
	Internal     bool
}

// LargestAlltoall is the most members of an Alltoall whose blocks are flows, since those grow with the square.
const LargestAlltoall = 1024

// Flows visits what the program sent from rank to rank, by whatever call: messages, one-sided accesses, and
// the blocks of collectives that name a pair, which broadcasts and reductions do not. Flows that
// are Internal are the messages that the library sent to do all that, where it needed any.
func (t *Trace) Flows(visit func(Flow)) {
	for i := range t.Messages {
		if m := &t.Messages[i]; m.Send.Start != Never && !m.Cancelled {
			visit(Flow{m.Send.Rank, m.Receive.Rank, 1, m.Bytes, m.Internal})
		}
	}
	flow := func(from, to int32, count, bytes int64) {
		if from != None && to != None {
			visit(Flow{From: from, To: to, Count: count, Bytes: bytes})
		}
	}
	t.accessFlows(flow)
	t.collectiveFlows(flow)
}

func (t *Trace) accessFlows(flow func(from, to int32, count, bytes int64)) {
	for rank := range t.Ranks {
		for i := range t.Ranks[rank].Calls {
			c := &t.Ranks[rank].Calls[i]
			role := t.Roles[c.Site]
			if c.Bytes > 0 && (role == Put || role == Fetch) {
				flow(int32(rank), c.Peer, 1, c.Bytes)
			}
			if c.Bytes > 0 && (role == Get || role == Fetch) {
				flow(c.Peer, int32(rank), 1, c.Bytes)
			}
		}
	}
}

func (t *Trace) collectiveFlows(flow func(from, to int32, count, bytes int64)) {
	type alltoall struct {
		communicator int32
		bytes        int64
	}
	for rank := range t.Ranks {
		own := int32(rank)
		var last alltoall
		var repeats int64
		spread := func() {
			part := &Part{Communicator: last.communicator}
			for peer := 0; repeats > 0 && peer < t.peersOf(part); peer++ {
				if to := t.Peer(part, peer); to != own {
					flow(own, to, repeats, last.bytes)
				}
			}
		}
		for _, id := range t.Ranks[rank].Parts {
			p := &t.Parts[id]
			if p.Internal {
				continue
			}
			switch root := t.Peer(p, int(p.Root)); t.Collectives[p.Collective].Kind {
			case format.Gather, format.Gatherv:
				if root != own {
					flow(own, root, 1, p.SendBytes)
				}
			case format.Scatter, format.Scatterv:
				if root != own {
					flow(root, own, 1, p.ReceiveBytes)
				}
			case format.Alltoall:
				if this := (alltoall{p.Communicator, p.SendBytes}); this != last {
					spread()
					last, repeats = this, 0
				}
				if t.peersOf(p) <= LargestAlltoall {
					repeats++
				}
			}
			for _, b := range p.Sends {
				if to := t.Peer(p, b.Peer); to != own {
					flow(own, to, 1, int64(b.Bytes))
				}
			}
		}
		spread()
	}
}

func (t *Trace) peersOf(p *Part) int {
	c := &t.Communicators[p.Communicator]
	if c.Remote != None {
		c = &t.Communicators[c.Remote]
	}
	return len(c.Ranks)
}
