package ofi

import (
	"errors"
	"fmt"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/transport"
	"github.com/navette-mpi/navette/internal/transport/ofi/fabric"
)

// A link is all the state for one peer. It implements transport.RemoteLink.
type link struct {
	transport *Transport
	peer      placement.Process
	receiver  transport.Receiver
	pending   bool

	ownToken, peerToken uint64

	known  bool // the peer's address is
	target fabric.Peer
	agreed address // the peer's, with the lesser of both ends' limits

	cause error // of the peer's loss
	ended bool  // that was reported, unless the link was being probed

	outbox
	arrivals
	streams
	transfers
	health
	probe
}

func (t *Transport) link(peer placement.Process) *link {
	l := t.links[peer.Index]
	if l == nil {
		secret, self := t.identity.Secret, t.identity.Self
		l = &link{
			transport: t, peer: peer, receiver: t.host.Receiver(peer), agreed: t.own,
			ownToken: tokenFor(secret, self, peer), peerToken: tokenFor(secret, peer, self),
		}
		t.links[peer.Index] = l
		t.addMailbox()
	}
	return l
}

// learn takes the peer's address, from Open or from its hello, and greets it in turn.
func (l *link) learn(text []byte) {
	t := l.transport
	if t.closed {
		l.markLost(errClosed)
	}
	if l.known || l.cause != nil {
		return
	}
	a, err := parseAddress(text)
	if err == nil && a.Provider != t.own.Provider {
		err = fmt.Errorf("it uses libfabric's provider %s, and this process %s", a.Provider, t.own.Provider)
	}
	if err == nil {
		l.target, err = t.fabric.Insert(a.Name)
	}
	if err != nil {
		l.markLost(fmt.Errorf("cannot be reached: %w", err))
		return
	}
	a.Mailbox, a.Pool, a.Credits = min(a.Mailbox, t.own.Mailbox), min(a.Pool, t.own.Pool), min(a.Credits, t.own.Credits)
	l.known, l.agreed = true, a
	l.add(record{kind: hello, body: t.Address()})
}

// Path implements transport.Link.
func (l *link) Path() transport.Path {
	path := l.transport.path
	path.MaxBody = l.agreed.Pool
	return path
}

// markPending has Poll advance the link.
func (l *link) markPending() {
	l.list()
	l.transport.announceWork()
}

func (l *link) list() {
	if t := l.transport; !l.pending {
		l.pending, t.pending = true, append(t.pending, l)
	}
}

// progress reports whether it has called the host.
func (l *link) progress() bool {
	if l.cause != nil {
		return l.tearDown()
	}
	l.grant()
	l.issueTransfers()
	l.flush()
	return false
}

// busy reports whether the link has work that it could not do yet.
func (l *link) busy() bool {
	if l.cause != nil {
		return !l.ended
	}
	return l.unsent() || l.ackDue && l.known || l.ungranted.Len() > 0 || l.waiting.Len() > 0
}

var errGoodbye = errors.New("has closed its libfabric endpoint")

// markLost gives the peer up. The cause continues a sentence that begins with the peer's name.
func (l *link) markLost(cause error) {
	if l.cause != nil {
		return
	}
	l.decide()
	if l.cause = cause; !l.transport.closed {
		l.cause = fault.New(fault.ProcAborted, "%s %w", l.transport.identity.Map.Describe(l.peer), cause)
		l.markPending()
		l.keepWatch()
	}
}

// tearDown ends a lost link, once the provider has let go of users' memory or has had its time.
func (l *link) tearDown() bool {
	l.dropUnsent()
	if l.ended || l.accesses > 0 && l.lingered < lingerTicks {
		return false
	}
	if l.probing() {
		l.end()
		return false
	}
	if !errors.Is(l.cause, errGoodbye) {
		l.postGoodbye()
	}
	l.end()
	l.receiver.Lost(l.cause)
	return true
}

// end fails all that the host has given to the link.
func (l *link) end() {
	l.ended, l.early = true, nil
	l.failTransfers()
	l.failStreams()
}
