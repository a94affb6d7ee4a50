package engine

import "fmt"

// Waits describes, by world rank, what each rank of p is blocked on.
func (p *Process) Waits() map[int][]string {
	p.lock()
	defer p.unlock()
	waits := map[int][]string{}
	add := func(w *waiter) {
		for _, request := range w.requests {
			if op := request.op; op != nil {
				rank := op.rank.endpoint.Rank()
				waits[rank] = append(waits[rank], op.describe())
			}
		}
	}
	if p.poller != nil {
		add(p.poller)
	}
	for w := p.sleepers.first; w != nil; w = w.links.next {
		add(w)
	}
	return waits
}

// collectiveBit marks the contexts that carry collectives.
const collectiveBit = 1

// Pair returns two contexts that depend on c alone: one for a communicator's
// own messages and one for its collectives, which reports tell apart.
func (c Context) Pair() (pointToPoint, collective Context) {
	return c &^ collectiveBit, c | collectiveBit
}

func (op *operation) describe() string {
	if op.role == external {
		return op.what
	}
	peer, tag := fmt.Sprintf("rank %d", op.Peer.Rank()), fmt.Sprintf("tag %d", op.Tag)
	if op.role != sending && op.Source == AnySource {
		peer = "any rank"
	}
	if op.Tag == AnyTag {
		tag = "any tag"
	}
	switch {
	case op.Context&collectiveBit != 0:
		return peer + " in a collective"
	case op.role == sending:
		return fmt.Sprintf("a send to %s with %s", peer, tag)
	case op.role == receiving:
		return fmt.Sprintf("a receive from %s with %s", peer, tag)
	}
	return fmt.Sprintf("a probe of %s with %s", peer, tag)
}
