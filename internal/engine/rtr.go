package engine

import (
	"slices"

	"github.com/navette-mpi/navette/internal/engine/match"
	"github.com/navette-mpi/navette/internal/engine/wire"
)

// rtrPeer is what a process knows of a peer that may throttle sends: see throttle.go.
type rtrPeer struct {
	openRTS   int  // of the peer, unanswered
	throttled bool // it has said so
	getsRTRs  bool // it hears of every receive that finds no message
	rtrsLeft  int  // until it is told anew, so that it forgets the stale ones
}

// rtrState is that state of the whole process.
type rtrState struct {
	throttledPeers []*peer                 // that are told
	missedProbes   map[missedKey]*Transfer // that did not wait
}

type missedKey struct {
	rank *Rank
	key  match.Key
}

func (from *peer) handleThrottled(throttled bool) {
	p := from.process
	if from.throttled = throttled; throttled || !from.getsRTRs {
		from.considerRTRs()
		return
	}
	from.getsRTRs = false
	if p.throttledPeers = slices.DeleteFunc(p.throttledPeers, func(other *peer) bool { return other == from }); len(p.throttledPeers) == 0 {
		p.missedProbes = nil
		p.updateSlowPath()
	}
}

// considerRTRs waits while few RTS frames are open, as the peer then sends more unasked.
func (from *peer) considerRTRs() {
	p := from.process
	if !from.throttled || from.getsRTRs || from.openRTS < minOpenRTS {
		return
	}
	from.getsRTRs = true
	if p.throttledPeers = append(p.throttledPeers, from); len(p.throttledPeers) == 1 {
		p.missedProbes = map[missedKey]*Transfer{}
		p.updateSlowPath()
	}
	from.sendAllRTRs()
}

func (to *peer) sendAllRTRs() {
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
				to.sendRTR(r, &op.Transfer)
			}
		}
	}
	for missed, t := range p.missedProbes {
		to.sendRTR(missed.rank, t)
	}
	to.rtrsLeft = work + slack
}

func (to *peer) sendRTR(r *Rank, t *Transfer) {
	h := wire.Header{Kind: wire.RTR, Dest: int32(r.endpoint.Rank()), Context: uint64(t.Context)}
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
	to.rtrsLeft--
	to.sendCounted(&h)
}

// advertise follows the queueing of a receive or probe.
func (r *Rank) advertise(t *Transfer) {
	for _, to := range r.process.throttledPeers {
		if to.sendRTR(r, t); to.rtrsLeft < 0 {
			to.sendCounted(&wire.Header{Kind: wire.RTRReset})
			to.sendAllRTRs()
		}
	}
}

// advertiseProbe follows a probe that has found nothing, and will likely be repeated.
func (r *Rank) advertiseProbe(t *Transfer) {
	p, key := r.process, missedKey{r, t.key()}
	if len(p.throttledPeers) > 0 && p.missedProbes[key] == nil {
		p.missedProbes[key] = &Transfer{Context: t.Context, Peer: t.Peer, Source: t.Source, Tag: t.Tag}
		r.advertise(p.missedProbes[key])
	}
}

// matchSpeculative decides on a speculative RTS, which is the oldest throttled send with its key. So
// it may overtake the others on its way to a receive that names its tag, and to no other.
// A probe leaves its message in the queue, where it must stand in order.
func (r *Rank) matchSpeculative(key match.Key) matchReply {
	if op := r.posted.Find(key); op != nil && op.Tag != AnyTag {
		return matchTaken
	} else if op != nil {
		return sendFirst
	}
	reply := matchNone
	consider := func(probe match.Key) {
		if probe.Tag == AnyTag {
			reply = max(reply, sendFirst)
		} else {
			reply = sendThrough
		}
	}
	if r.probes != nil {
		if op := r.probes.Find(key); op != nil {
			consider(op.entry.Key)
		}
	}
	for _, probe := range key.Acceptors() {
		if missed := (missedKey{r, probe}); r.process.missedProbes[missed] != nil {
			if delete(r.process.missedProbes, missed); r.unexpected.Find(probe) == nil {
				consider(probe)
			}
		}
	}
	return reply
}

// hasSentAll is asked about a peer one of whose ranks has finalized, by a long
// wait that would then be unmatchable. If the peer throttles sends, they are called for.
func (from *peer) hasSentAll() bool {
	if from.throttled && from.lost == nil {
		from.sendCounted(&wire.Header{Kind: wire.RTRAll})
		return false
	}
	return true
}
