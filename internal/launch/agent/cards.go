package agent

import (
	"maps"
	"slices"
	"time"

	"github.com/navette-mpi/navette/internal/boot/control"
)

// Cards, the addresses of processes, travel the tree host by host. A host's go up together,
// and an agent that needs one of them follows that host: it gets all that there are or will be.

const (
	// cardLinger is how long a card waits for the others of its host.
	cardLinger = 20 * time.Millisecond
	// cardPatience is how long a process waits for a card before the launcher is told.
	cardPatience = 100 * time.Millisecond
)

// cardExchange is an agent's part in that, for one world.
type cardExchange struct {
	feeds     map[int]*cardFeed // by host
	overdue   map[int]bool      // processes that the parent was told of
	unsent    []control.Put     // of this host
	published int
}

// A cardFeed is what an agent has of one host's cards, and the children that follow it.
type cardFeed struct {
	batches   []cardBatch
	followers []*link
	followed  bool
}

type cardBatch struct {
	control.Cards
	from *link // nil unless it came from a child
}

func newCardExchange() *cardExchange {
	return &cardExchange{feeds: map[int]*cardFeed{}, overdue: map[int]bool{}}
}

func (c *cardExchange) feedOf(host int) *cardFeed {
	if c.feeds[host] == nil {
		c.feeds[host] = &cardFeed{}
	}
	return c.feeds[host]
}

// requestCard sees that a card comes, for which a process of this host has begun to wait.
func (a *Agent) requestCard(key control.Key, e *entry) {
	a.followHost(a.world.HostOf(a.world.Process(key.Index)))
	a.after(cardPatience, func() {
		if a.store[key] == e {
			a.reportOverdue(control.Overdue{Process: key.Index})
		}
	})
}

func (a *Agent) reportOverdue(m control.Overdue) {
	if !a.cards.overdue[m.Process] {
		a.cards.overdue[m.Process] = true
		a.up(m)
	}
}

// followHost asks even for a host below, since only the launcher can say that a card will not come.
func (a *Agent) followHost(host int) *cardFeed {
	feed := a.cards.feedOf(host)
	if !feed.followed {
		feed.followed = true
		a.up(control.Follow{Host: host})
	}
	return feed
}

func (a *Agent) addFollower(host int, child *link) {
	feed := a.followHost(host)
	if slices.Contains(feed.followers, child) {
		return
	}
	feed.followers = append(feed.followers, child)
	for _, batch := range feed.batches {
		batch.sendTo(child)
	}
}

func (a *Agent) keepCards(batch cardBatch) {
	feed := a.cards.feedOf(batch.Host)
	feed.batches = append(feed.batches, batch)
	for _, child := range feed.followers {
		batch.sendTo(child)
	}
	for _, card := range batch.Values {
		a.put(card)
	}
}

func (b cardBatch) sendTo(child *link) {
	if child != b.from {
		child.send(b.Cards)
	}
}

// publish takes the card of a process of this host.
func (a *Agent) publish(card control.Put) {
	a.put(card)
	c := a.cards
	c.unsent = append(c.unsent, card)
	if c.published++; c.published == len(a.processes) {
		a.sendCards()
	} else if len(c.unsent) == 1 {
		a.after(cardLinger, a.sendCards)
	}
}

// sendCards must come before the news that a process has ended, or the launcher will deny its card.
func (a *Agent) sendCards() {
	if len(a.cards.unsent) == 0 {
		return
	}
	cards := control.Cards{Host: a.setup.Self.Host, Values: a.cards.unsent}
	a.cards.unsent = nil
	a.keepCards(cardBatch{Cards: cards})
	a.up(cards)
}

func (a *Agent) forgetCards() {
	a.cards = newCardExchange()
	maps.DeleteFunc(a.store, func(key control.Key, _ *entry) bool { return key.Kind == control.Card })
}
