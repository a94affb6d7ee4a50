package tcp

import (
	"slices"
	"time"
)

// A suspended link has no connection and no buffer, only its place in the sequence
// of packets. Either end dials when it has a frame, as after a break.
//
// An end suspends a link when all that it sent is acknowledged, and says so as it
// closes. What crosses that notice is unacknowledged, so its sender dials and
// replays it. If the notice is lost, the peer sees a break, and dials too.
//
// That needs each end to be able to dial the other, which a firewall or NAT may
// forbid. So each offers suspension once it has reached the peer's host. The offer
// follows its first frames, so every connection carries some.

// A reach is what is known of dialing a host.
type reach struct {
	proved  bool
	nextTry time.Time
}

const (
	reachInterval = time.Minute // between tries of a host that has not been reached

	// watchInterval is how long a link stays suspended while its peer is awaited.
	// Each limit's worth of links adds as much again.
	watchInterval = time.Second
)

func (l *link) host() int { return l.transport.identity.Map.BlockOf(l.peer).Host }

func (l *link) canDial() bool {
	return l.local || l.suspendable && l.transport.reaches[l.host()].proved
}

// offerSuspension follows the first output of a rail.
func (l *link) offerSuspension() {
	t := l.transport
	switch {
	case !l.suspendable || l.channel.Lost():
	case l.canDial():
		l.channel.OfferSuspension()
		l.flushFrames()
	case l.dialed:
		t.reached(l.host())
	case time.Now().After(t.reaches[l.host()].nextTry):
		host, target := l.host(), l.target()
		t.reaches[host] = reach{nextTry: time.Now().Add(reachInterval)}
		t.workers.Go(func() {
			if conn, err := t.network.Dial(t.running, target); err == nil {
				conn.Close()
				t.host.Lock()
				defer t.host.Unlock()
				t.reached(host)
			}
		})
	}
}

func (t *Transport) reached(host int) {
	t.reaches[host] = reach{proved: true}
	for state := open; state < linkStates; state++ {
		for place := t.in[state].Front(); place != nil; place = place.Next() {
			if l := place.Value.(*link); l.host() == host {
				l.offerSuspension()
				l.needPoll()
			}
		}
	}
}

// suspendIfIdle is the part of Poll for an evicted link.
func (l *link) suspendIfIdle() {
	if len(l.rails) == 0 || !l.canDial() || !l.channel.PeerOffersSuspension() {
		return
	}
	if !l.channel.Drained() || !l.channel.Idle() {
		l.flushFrames()
		return
	}
	for _, r := range slices.Clone(l.rails) {
		r.stream.Suspend()
		r.write(false)
		l.drop(r)
	}
	l.suspend()
}

// peerSuspends takes the notice on a rail.
func (l *link) peerSuspends(r *rail) {
	l.drop(r)
	if l.channel.Collect(); len(l.rails) > 0 {
		return
	}
	if l.lastBreak = nil; l.channel.Idle() {
		l.suspend()
	} else {
		l.reconnect()
	}
}

func (l *link) suspend() {
	l.channel.Shrink()
	l.rails, l.lastBreak, l.suspendedAt = nil, nil, l.transport.now()
	l.enter(suspended)
	l.transport.balance()
}

// Watch implements transport.Watchable. A dead peer's port refuses the dial.
func (l *link) Watch() {
	t := l.transport
	if l.state == suspended && t.now()-l.suspendedAt >= watchInterval*time.Duration(1+len(t.links)/t.limit) {
		l.reconnect()
	}
}
