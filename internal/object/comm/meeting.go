package comm

import (
	"math/bits"
	"slices"

	"github.com/navette-mpi/navette/internal/base/contact"
	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/base/group"
	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/engine"
)

// An Exchange gives each of those who meet the cards of all, or anyone's failure.
type Exchange func(own []byte, failure error) (all []byte, err error)

// Acquaint makes processes of several jobs able to reach each other. Cards go
// round once, and again if they had too few addresses. A last, empty round
// keeps anybody from calling a process that does not know the caller yet.
func Acquaint(p *engine.Process, exchange Exchange) error {
	const rounds = 3
	interJob, failure := p.InterJob()
	reached := false
	for range rounds {
		own := []byte{}
		if failure == nil && !reached {
			var card *contact.Card
			if card, failure = interJob.Card(p); failure == nil {
				own = card.Encode()
			}
		}
		all, err := exchange(own, failure)
		if err = firstError(failure, err); err != nil || reached {
			return err
		}
		var cards []*contact.Card
		if cards, failure = contact.Parse(all); failure == nil {
			reached, failure = interJob.Admit(p, cards)
		}
	}
	return fault.New(fault.Intern, "the jobs agree on no network")
}

// A meeting acquaints all ranks of two groups whose leaders reach each other.
type meeting struct {
	comm   *Comm
	leader int
	other  placement.Endpoint // the remote leader, known to the local one
	remote *group.Group
	place  engine.Context
	step   uint64
}

func (m *meeting) next() engine.Context {
	m.step++
	return m.place.Derive(meetingWord, m.step)
}

func (m *meeting) hold() error {
	if err := Acquaint(m.comm.engine.Process(), m.exchange); err != nil {
		return err
	}
	return m.greet()
}

func (m *meeting) exchange(own []byte, failure error) ([]byte, error) {
	c := m.comm
	ours := m.gather(&notice{cards: own, failure: failure})
	across := c.courier(m.next()).among(nil)
	all, err := c.courier(m.next()).broadcast(c.group, c.rank, m.leader, func() *notice {
		return ours.with(across.swap(ours, m.other))
	})
	return all.cards, err
}

// gather returns the cards of this rank's subtree, which it has passed towards the leader.
func (m *meeting) gather(n *notice) *notice {
	c, t, place := m.comm, tree{m.comm.group, m.leader}, m.next()
	position := t.position(c.rank)
	// Ranks of different jobs may have the same number, so each sender has a context.
	from := func(position int) courier { return c.courier(place.Derive(uint64(position))) }
	for level := range min(bits.TrailingZeros(uint(position)), bits.Len(uint(c.Size()-1-position))) {
		child := position + 1<<level
		n = n.with(from(child).receiveFrom(t.at(child)))
	}
	if position > 0 {
		_ = from(position).send(n, t.at(position&(position-1))) // the answer comes from there, and fails too
	}
	return n
}

func (n *notice) with(other *notice, err error) *notice {
	if err == nil {
		err = other.failure
	}
	if err = firstError(n.failure, err); err != nil {
		return &notice{failure: err}
	}
	return &notice{cards: append(slices.Clip(n.cards), other.cards...)}
}

// greet links every rank to one of the other group, so that it sees that job
// die even if it only ever waits for a wildcard.
func (m *meeting) greet() error {
	c := m.comm
	k := c.courier(m.next())
	t, sending := k.addressed(new(notice), m.remote.Endpoint(c.rank%m.remote.Size())), new(engine.Request)
	c.engine.StartSend(sending, &t)
	var err error
	for rank := c.rank; rank < m.remote.Size() && err == nil; rank += c.Size() {
		_, err = k.receiveFrom(m.remote.Endpoint(rank))
	}
	_, unsent := c.engine.Process().Wait(sending)
	return firstError(err, unsent)
}
