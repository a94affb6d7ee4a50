package engine

import (
	"slices"

	"github.com/navette-mpi/navette/internal/engine/match"
	"github.com/navette-mpi/navette/internal/engine/wire"
)

// wanting is what a process knows of a peer that may withhold sends: see withhold.go.
type wanting struct {
	offers    int  // of the peer, unanswered
	withholds bool // it has said so
	told      bool // it hears of every receive that finds no message
	wantsLeft int  // until it is told anew, so that it forgets the stale ones
}

// wanted is that state of the whole process.
type wanted struct {
	withholders  []*peer                 // that are told
	missedProbes map[missedKey]*Transfer // that did not wait
}

type missedKey struct {
	rank *Rank
	key  match.Key
}

func (from *peer) heedWithheld(withholds bool) {
	p := from.process
	if from.withholds = withholds; withholds || !from.told {
		from.considerTelling()
		return
	}
	from.told = false
	if p.withholders = slices.DeleteFunc(p.withholders, func(other *peer) bool { return other == from }); len(p.withholders) == 0 {
		p.missedProbes = nil
		p.reconsider()
	}
}

// considerTelling waits while few offers are unanswered, as the peer then sends more unasked.
func (from *peer) considerTelling() {
	p := from.process
	if !from.withholds || from.told || from.offers < leastOffers {
		return
	}
	from.told = true
	if p.withholders = append(p.withholders, from); len(p.withholders) == 1 {
		p.missedProbes = map[missedKey]*Transfer{}
		p.reconsider()
	}
	from.tellAllWants()
}

func (to *peer) tellAllWants() {
	const slack = 1024
	p, work := to.process, len(to.process.ranks)+len(to.process.missedProbes)
	for i := range p.ranks {
		r := &p.ranks[i]
		for _, queue := range [...]*match.Posted[operation]{&r.posted, r.probes} {
			if queue == nil {
				continue
			}
			work += queue.Len()
			for op := range queue.All() {
				to.tellWant(r, &op.Transfer)
			}
		}
	}
	for missed, t := range p.missedProbes {
		to.tellWant(missed.rank, t)
	}
	to.wantsLeft = work + slack
}

func (to *peer) tellWant(r *Rank, t *Transfer) {
	h := wire.Header{Kind: wire.Want, Dest: int32(r.endpoint.Rank()), Context: uint64(t.Context)}
	if t.Source == AnySource {
		h.Flags |= wire.AnySource
	} else if h.Source = int32(t.Source); to.process.processOf(t.Peer) != to.id {
		return
	}
	if t.Tag == AnyTag {
		h.Flags |= wire.AnyTag
	} else {
		h.Tag = int32(t.Tag)
	}
	to.wantsLeft--
	to.sendCounted(&h)
}

// want follows the queueing of a receive or probe.
func (r *Rank) want(t *Transfer) {
	for _, to := range r.process.withholders {
		if to.tellWant(r, t); to.wantsLeft < 0 {
			to.sendCounted(&wire.Header{Kind: wire.WantNone})
			to.tellAllWants()
		}
	}
}

// miss follows a probe that has found nothing, and will likely be repeated.
func (r *Rank) miss(t *Transfer) {
	p, key := r.process, missedKey{r, t.key()}
	if len(p.withholders) > 0 && p.missedProbes[key] == nil {
		p.missedProbes[key] = &Transfer{Context: t.Context, Peer: t.Peer, Source: t.Source, Tag: t.Tag}
		r.want(p.missedProbes[key])
	}
}

// judge decides on a proposal, which is the oldest withheld send with its key. So
// it may overtake the others on its way to a receive that names its tag, and to no other.
// A probe leaves its message in the queue, where it must stand in order.
func (r *Rank) judge(key match.Key) verdict {
	if op := r.posted.Find(key); op != nil && op.Tag != AnyTag {
		return taken
	} else if op != nil {
		return sendFirst
	}
	v := unwanted
	heed := func(probe match.Key) {
		if probe.Tag == AnyTag {
			v = max(v, sendFirst)
		} else {
			v = sendThrough
		}
	}
	if r.probes != nil {
		if op := r.probes.Find(key); op != nil {
			heed(op.entry.Key)
		}
	}
	for _, probe := range key.Acceptors() {
		if missed := (missedKey{r, probe}); r.process.missedProbes[missed] != nil {
			if delete(r.process.missedProbes, missed); r.unexpected.Find(probe) == nil {
				heed(probe)
			}
		}
	}
	return v
}

// hasSentAll is asked about a peer one of whose ranks has finalized, by a long
// wait that would then be hopeless. If the peer withholds sends, they are called for.
func (from *peer) hasSentAll() bool {
	if from.withholds && from.lost == nil {
		from.sendCounted(&wire.Header{Kind: wire.WantAll})
		return false
	}
	return true
}
