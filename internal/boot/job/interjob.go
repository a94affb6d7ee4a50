package job

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/base/settings"
	"github.com/navette-mpi/navette/internal/engine"
	"github.com/navette-mpi/navette/internal/transport"
	"github.com/navette-mpi/navette/internal/transport/shm"
)

// An interJob holds a process's transports to other jobs. Each is made when it is
// first needed, so jobs that meet within a host never listen on a network.
type interJob struct {
	values settings.Values
	ownJob func(context.Context, placement.Process, string) (transport.Transport, []byte, error)

	mu         sync.Mutex
	id         transport.Identity
	card       *transport.Card
	transports map[string]transport.Transport
}

// Card implements engine.InterJob.
func (x *interJob) Card(p *engine.Process) (*transport.Card, error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.card == nil {
		x.id.Contacts, x.transports = transport.NewAddressBook(), map[string]transport.Transport{}
		x.card = x.id.Contacts.CardOf(x.id.Self, x.id.Map)
		x.card.Terms = x.values.Terms()
	}
	nearest := sockets
	if networksFor(x.values)[0].name == sharedMemory.name {
		nearest = sharedMemory
	}
	err := x.open(p, nearest)
	return x.card, err
}

func (x *interJob) open(p *engine.Process, n network) error {
	if x.transports[n.name] != nil {
		return nil
	}
	t, err := n.new(x.id, x.values)
	if err == nil {
		err = p.Extend(t, x.id.Contacts)
	}
	if err != nil {
		return err
	}
	card := *x.card
	card.Addresses = maps.Clone(card.Addresses)
	card.Addresses[n.name] = t.Address()
	x.card, x.transports[n.name] = &card, t
	return nil
}

func shareMemory(a, b *transport.Card) bool {
	ours, theirs := a.Addresses[sharedMemory.name], b.Addresses[sharedMemory.name]
	return ours != nil && theirs != nil && a.Machine == b.Machine && shm.Reaches(ours, theirs)
}

// Admit implements engine.InterJob.
func (x *interJob) Admit(p *engine.Process, cards []*transport.Card) (reached bool, _ error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	for _, card := range cards {
		if card.Terms != x.card.Terms {
			return false, fault.New(fault.NotSame, "jobs that meet must set collectives and eager messages alike, but this one has [%s] and another [%s]", x.card.Terms, card.Terms)
		}
		if err := x.id.Contacts.Add(card); err != nil {
			return false, err
		}
	}
	apart := slices.ContainsFunc(cards, func(c *transport.Card) bool { return !shareMemory(cards[0], c) })
	if !apart || !slices.ContainsFunc(cards, func(c *transport.Card) bool { return c.Addresses[sockets.name] == nil }) {
		return true, nil
	}
	if settings.Transport.Get(x.values) == sharedMemory.name {
		return false, fault.New(fault.Other, "the jobs cannot share memory; set %s to auto", settings.Transport.Name)
	}
	return false, x.open(p, sockets)
}

func (x *interJob) route(ctx context.Context, peer placement.Process, name string) (transport.Transport, []byte, error) {
	if peer.Job == x.id.Self.Job {
		return x.ownJob(ctx, peer, name)
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	theirs := x.id.Contacts.Find(peer)
	if theirs == nil {
		return nil, nil, errors.New("no communicator has joined it to this process")
	}
	if name == "" {
		if name = sockets.name; shareMemory(x.card, theirs) {
			name = sharedMemory.name
		}
	}
	if x.transports[name] == nil || theirs.Addresses[name] == nil || name == sharedMemory.name && !shareMemory(x.card, theirs) {
		return nil, nil, fault.New(fault.Other, "transport %q is not in use, or does not reach %s", name, theirs.Describe())
	}
	return x.transports[name], theirs.Addresses[name], nil
}
