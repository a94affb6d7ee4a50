package comm

import (
	"cmp"
	"slices"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/base/group"
	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/coll"
	"github.com/navette-mpi/navette/internal/engine"
	"github.com/navette-mpi/navette/internal/transport"
)

// An Allgatherer gives each participant the business cards of all, or anyone's failure.
type Allgatherer func(own []byte, failure error) (all []byte, err error)

// ExchangeCards makes processes of several jobs able to reach each other. Cards go
// round once, and again if they had too few addresses. A last, empty round
// keeps anybody from calling a process that does not know the caller yet.
func ExchangeCards(p *engine.Process, exchange Allgatherer) error {
	const rounds = 3
	p = p.FirstVCI()
	interJob, failure := p.InterJob()
	reached := false
	for range rounds {
		own := []byte{}
		if failure == nil && !reached {
			var card *transport.Card
			if card, failure = interJob.Card(p); failure == nil {
				own = card.Encode()
			}
		}
		all, err := exchange(own, failure)
		if err = cmp.Or(failure, err); err != nil || reached {
			return err
		}
		var cards []*transport.Card
		if cards, failure = transport.ParseCards(all); failure == nil {
			reached, failure = interJob.Admit(p, cards)
		}
	}
	return fault.New(fault.Intern, "the jobs agree on no network")
}

// A cardExchange connects all ranks of two groups whose leaders reach each other.
type cardExchange struct {
	comm   *Comm
	leader int
	other  placement.Endpoint // the remote leader, known to the local one
	remote *group.Group
	place  engine.Context
	step   uint64
}

func (m *cardExchange) next() engine.Context {
	m.step++
	return m.place.Derive(cardsWord, m.step)
}

func (m *cardExchange) run() error {
	if err := ExchangeCards(m.comm.engine.Process(), m.exchange); err != nil {
		return err
	}
	return m.connectPairs()
}

func (m *cardExchange) exchange(own []byte, failure error) ([]byte, error) {
	c := m.comm
	ours := m.gather(&creationMessage{cards: own, failure: failure})
	across := c.creationChannel(m.next()).among(nil).toStrangers()
	all, err := c.creationChannel(m.next()).broadcast(c.group, c.rank, m.leader, func() *creationMessage {
		return ours.with(across.swap(ours, m.other))
	})
	return all.cards, err
}

// gather returns the cards of this rank's subtree, which it has passed towards the leader.
func (m *cardExchange) gather(n *creationMessage) *creationMessage {
	c, place := m.comm, m.next()
	parent, children := coll.Binomial(c.Size(), m.leader, c.rank)
	// Ranks of different jobs may have the same number, so each sender has a context.
	from := func(rank int) creationChannel { return c.creationChannel(place.Derive(uint64(rank))) }
	for _, child := range children {
		n = n.with(from(child).receiveFrom(c.group.Endpoint(child)))
	}
	if c.rank != m.leader {
		_ = from(c.rank).send(n, c.group.Endpoint(parent)) // the answer comes from there, and fails too
	}
	return n
}

func (n *creationMessage) with(other *creationMessage, err error) *creationMessage {
	if err == nil {
		err = other.failure
	}
	if err = cmp.Or(n.failure, err); err != nil {
		return &creationMessage{failure: err}
	}
	return &creationMessage{cards: append(slices.Clip(n.cards), other.cards...)}
}

// connectPairs links every rank to one of the other group, so that it sees that job
// die even if it only ever waits for a wildcard.
func (m *cardExchange) connectPairs() error {
	c := m.comm
	k := c.creationChannel(m.next()).toStrangers()
	t, sending := k.addressed(new(creationMessage), m.remote.Endpoint(c.rank%m.remote.Size())), new(engine.Request)
	k.rank.StartSend(sending, &t)
	var err error
	for rank := c.rank; rank < m.remote.Size() && err == nil; rank += c.Size() {
		_, err = k.receiveFrom(m.remote.Endpoint(rank))
	}
	_, unsent := k.rank.Process().Wait(sending)
	return cmp.Or(err, unsent)
}
