package ofi

import (
	"bytes"
	"fmt"

	"github.com/navette-mpi/navette/internal/transport/ofi/fabric"
)

// arrivals puts a peer's packets in order. They lose it when they are of
// different classes or are replayed, and a provider need not keep it at all.
type arrivals struct {
	received uint32            // numbered packets delivered
	told     uint32            // how many of those the peer was told of
	early    map[uint32][]byte // copies, so that no receive buffer is held
	ackDue   bool
	ackOwed  bool // once received reaches ackAt
	ackAt    uint32
}

// received takes the credit that a packet brings, and leaves the rest to Poll.
func (t *Transport) received(o *operation, c fabric.Completion) {
	if c.Err != nil || c.Size < headSize || c.Size > len(o.Memory) {
		t.endReceive(o) // if it was a peer's, that is told so or misses the acknowledgement
		return
	}
	o.Memory = o.Memory[:c.Size]
	h := parseHead(o.Memory)
	if o.link = t.sender(h); o.link == nil {
		t.counts.strangers++
		t.endReceive(o)
		return
	}
	if l := o.link; h.ack-l.acked-1 < l.sent-l.acked {
		l.acked = h.ack
		l.progressed()
	}
	t.ended = append(t.ended, o)
}

// sender returns the link of the member that has sent a packet, or nil for a stranger.
func (t *Transport) sender(h head) *link {
	if l := t.links[h.from]; l != nil && h.token == l.peerToken {
		return l
	}
	peer := t.identity.Self
	peer.Index = h.from
	if peer == t.identity.Self || !t.identity.Map.Has(peer) || h.token != tokenFor(t.identity.Secret, peer, t.identity.Self) {
		return nil
	}
	return t.link(peer)
}

func (l *link) takePacket(packet []byte) {
	if l.ended {
		return
	}
	switch h, records := parseHead(packet), packet[headSize:]; {
	case h.flags&goodbye != 0:
		l.markLost(errGoodbye)
	case h.flags&wantsAck != 0:
		l.ackOwed, l.ackAt = true, h.sequence
	case h.flags&numbered == 0:
	case h.sequence == l.received:
		l.takeInOrder(records)
	case int32(h.sequence-l.received) < 0 || l.early[h.sequence] != nil:
		l.transport.counts.duplicates++
	case h.sequence-l.received >= uint32(l.transport.own.Credits):
		l.protocolError(errMalformed)
	default:
		if l.early == nil {
			l.early = map[uint32][]byte{}
		}
		l.early[h.sequence] = bytes.Clone(records)
	}
	if l.ackOwed && int32(l.received-l.ackAt) >= 0 {
		l.ackOwed, l.ackDue = false, true
	}
	if l.ackDue = l.ackDue || int(l.received-l.told) > l.agreed.Credits/2; l.ackDue {
		l.markPending()
	}
}

func (l *link) takeInOrder(records []byte) {
	for {
		for len(records) > 0 {
			r, rest, err := parseRecord(records)
			if err == nil {
				err = l.takeRecord(r)
			}
			if records = rest; err != nil {
				l.protocolError(err)
				return
			}
		}
		l.received++
		if len(l.early) == 0 || l.early[l.received] == nil {
			return
		}
		records = l.early[l.received]
		delete(l.early, l.received)
	}
}

func (l *link) protocolError(err error) { l.markLost(fmt.Errorf("is given up: %w", err)) }

func (l *link) takeRecord(r record) error {
	switch {
	case r.kind == hello:
		l.learn(r.body)
		l.markPending()
		return nil
	case !l.known || len(r.header) == 0:
		return errMalformed
	case r.kind == frame:
		l.used = true
		l.receiver.Deliver(r.header, r.body)
		return nil
	case r.kind == announceCopy || r.kind == announceGet || r.kind == announcePut:
		l.used = true
		return l.takeAnnouncement(r)
	}
	n, err := parseDescriptor(r.header)
	switch {
	case err != nil:
		return err
	case r.kind == copied:
		return l.takeCopy(n, r.body)
	case r.kind == granted:
		return l.takeGrant(n)
	case r.kind == written:
		return l.takeWritten(n)
	case r.kind == done:
		return l.takeDone(n)
	}
	return errMalformed
}
