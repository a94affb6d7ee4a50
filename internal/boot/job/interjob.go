package job

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/navette-mpi/navette/internal/base/contact"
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
	home   func(context.Context, placement.Process, string) (transport.Transport, []byte, error)

	mu         sync.Mutex
	id         transport.Identity
	card       *contact.Card
	transports map[string]transport.Transport
}

// Card implements engine.InterJob.
func (b *interJob) Card(p *engine.Process) (*contact.Card, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.card == nil {
		b.id.Contacts, b.transports = contact.NewBook(), map[string]transport.Transport{}
		b.card = b.id.Contacts.CardOf(b.id.Self, b.id.Map)
		b.card.Terms = b.values.Terms()
	}
	nearest := sockets
	if networksFor(b.values)[0].name == sharedMemory.name {
		nearest = sharedMemory
	}
	err := b.open(p, nearest)
	return b.card, err
}

func (b *interJob) open(p *engine.Process, n network) error {
	if b.transports[n.name] != nil {
		return nil
	}
	t, err := n.new(b.id, b.values)
	if err == nil {
		err = p.Extend(t, b.id.Contacts)
	}
	if err != nil {
		return err
	}
	card := *b.card
	card.Addresses = maps.Clone(card.Addresses)
	card.Addresses[n.name] = t.Address()
	b.card, b.transports[n.name] = &card, t
	return nil
}

func shareMemory(a, b *contact.Card) bool {
	ours, theirs := a.Addresses[sharedMemory.name], b.Addresses[sharedMemory.name]
	return ours != nil && theirs != nil && a.Machine == b.Machine && shm.Reaches(ours, theirs)
}

// Admit implements engine.InterJob.
func (b *interJob) Admit(p *engine.Process, cards []*contact.Card) (reached bool, _ error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, card := range cards {
		if card.Terms != b.card.Terms {
			return false, fault.New(fault.NotSame, "jobs that meet must set collectives and eager messages alike, but this one has [%s] and another [%s]", b.card.Terms, card.Terms)
		}
		if err := b.id.Contacts.Add(card); err != nil {
			return false, err
		}
	}
	apart := slices.ContainsFunc(cards, func(c *contact.Card) bool { return !shareMemory(cards[0], c) })
	if !apart || !slices.ContainsFunc(cards, func(c *contact.Card) bool { return c.Addresses[sockets.name] == nil }) {
		return true, nil
	}
	if settings.Transport.Get(b.values) == sharedMemory.name {
		return false, fault.New(fault.Other, "the jobs cannot share memory; set %s to auto", settings.Transport.Name)
	}
	return false, b.open(p, sockets)
}

func (b *interJob) route(ctx context.Context, peer placement.Process, name string) (transport.Transport, []byte, error) {
	if peer.Job == b.id.Self.Job {
		return b.home(ctx, peer, name)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	theirs := b.id.Contacts.Find(peer)
	if theirs == nil {
		return nil, nil, errors.New("no communicator has joined it to this process")
	}
	if name == "" {
		if name = sockets.name; shareMemory(b.card, theirs) {
			name = sharedMemory.name
		}
	}
	if b.transports[name] == nil || theirs.Addresses[name] == nil || name == sharedMemory.name && !shareMemory(b.card, theirs) {
		return nil, nil, fault.New(fault.Other, "transport %q is not in use, or does not reach %s", name, theirs.Describe())
	}
	return b.transports[name], theirs.Addresses[name], nil
}
