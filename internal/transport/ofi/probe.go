package ofi

import (
	"cmp"
	"context"
	"time"

	"github.com/navette-mpi/navette/internal/base/placement"
)

// An endpoint may open and yet reach nobody, as on a fabric that is cut in two, or
// whose keys or firewall are wrong. So a link can be tried before any frame depends
// on it. One that fails then has lost nothing, and the host is not told.
type probe struct {
	used    bool          // the host has opened the link, or has had a frame from it
	decided chan struct{} // while somebody waits for the outcome
}

// defaultTimeout bounds a probe where host-timeout is 0.
const defaultTimeout = 20 * time.Second

// Try implements transport.Fallible.
func (t *Transport) Try(ctx context.Context, peer placement.Process, address []byte) error {
	t.host.Lock()
	defer t.host.Unlock()
	if t.closed {
		return errClosed
	}
	l := t.link(peer)
	if l.learn(address); l.cause == nil && !l.proved {
		if l.decided == nil {
			l.decided, l.askDue = make(chan struct{}), true
			l.flush()
			l.markPending()
		}
		decided := l.decided
		t.host.Unlock()
		select {
		case <-decided:
		case <-ctx.Done():
		}
		t.host.Lock()
	}
	if l.proved {
		return nil
	}
	return cmp.Or(l.cause, ctx.Err())
}

func (l *link) probing() bool { return !l.used && !l.proved }

func (l *link) decide() {
	if l.decided != nil {
		close(l.decided)
		l.decided = nil
	}
}

// patience returns how long a peer that runs may be out of reach; 0 for ever. A probe is
// short until the fabric has reached anybody. After that, many may be connecting at once.
func (l *link) patience() time.Duration {
	switch t := l.transport; {
	case !l.probing():
		return t.timeout
	case t.reaches:
		return cmp.Or(t.timeout, defaultTimeout)
	default:
		return cmp.Or(t.timeout, defaultTimeout) / 4
	}
}
