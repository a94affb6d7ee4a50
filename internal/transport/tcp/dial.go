package tcp

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"time"

	"github.com/navette-mpi/navette/internal/base/resource"
	"github.com/navette-mpi/navette/internal/transport/peernet"
)

const (
	// callBackGrace is how long a peer that refuses calls has to call instead,
	// as it must from behind a firewall that lets connections out only.
	callBackGrace = time.Second

	// unprovenTimeouts, in host timeouts, is how long a listener on another host
	// may stay silent before it has ever proved to be the peer.
	unprovenTimeouts = 15

	extraRailTimeout  = 3 * time.Second
	extraRailInterval = 10 * time.Second // between searches for routes not in use
	rejoinPause       = 20 * time.Millisecond
)

// reconnect dials, in its turn, if the link needs a rail. Both ends do, since only
// one may be able to, and since that is how each learns that the other is gone.
func (l *link) reconnect() {
	t := l.transport
	if len(l.rails) > 0 || l.stopDial != nil || l.channel.Lost() || t.running.Err() != nil {
		return
	}
	if l.state >= connecting {
		l.dial()
	} else if l.state == suspended {
		l.enter(queued)
		t.balance()
	}
}

func (l *link) dial() {
	t := l.transport
	if l.channel.Lost() {
		return
	}
	ctx, cancel := context.WithCancel(t.running)
	l.stopDial = cancel
	target, grace := l.target(), callBackGrace
	if l.dialed || l.canDial() {
		grace = 0
	}
	t.workers.Go(func() {
		defer cancel()
		err := t.connect(ctx, target)
		peernet.Pause(ctx, grace)
		t.host.Lock()
		defer t.host.Unlock()
		if ctx.Err() == nil {
			l.giveUp(err)
		}
	})
}

func (l *link) cancelDial() {
	if l.stopDial != nil {
		l.stopDial()
		l.stopDial = nil
	}
}

// target lets the peer's kernel decide whether it lives: a process that is
// slow, or stopped in a debugger, accepts connections and is waited for.
func (l *link) target() peernet.Target {
	t := l.transport
	target := peernet.Target{Peer: nameOf(l.peer), Address: l.address, Known: l.known, Local: l.local, Patience: peernet.Forever}
	if !l.local {
		target.Host, _ = t.identity.HostOf(l.peer)
		if l.lastRail == 0 && t.timeout < peernet.Forever/unprovenTimeouts {
			target.Patience = unprovenTimeouts * t.timeout
		}
	}
	if failure, ok := errors.AsType[net.Error](l.lastBreak); ok && failure.Timeout() {
		target.Timeout = t.timeout / 2 // the rail has waited the other half
	}
	return target
}

// connect dials until ctx ends, as it does once the link has a rail.
func (t *Transport) connect(ctx context.Context, target peernet.Target) error {
	var wasted time.Duration
	for {
		conn, err := t.network.Dial(ctx, target)
		if err != nil {
			return err
		}
		if err := t.join(conn, dialedFirst); err != nil {
			if wasted += rejoinPause; t.timeout > 0 && wasted > t.timeout {
				return fmt.Errorf("every connection to %v breaks at once: %w", conn.RemoteAddr(), err)
			}
		}
		if !peernet.Pause(ctx, rejoinPause) {
			return ctx.Err()
		}
	}
}

func (l *link) giveUp(err error) {
	if resource.LacksDescriptors(err) {
		l.markLostBy(resource.Explain(err))
		return
	}
	if peernet.LacksDescriptors(err) {
		err = fmt.Errorf("%w; a process that talks to all others may need %d descriptors besides its own files",
			err, 2*l.transport.identity.Map.Processes())
	}
	if l.lastBreak == nil {
		l.markLost("cannot be reached", err)
		return
	}
	l.markLost("is lost", fmt.Errorf("its connection broke (%w) and cannot be reopened: %w", l.lastBreak, err))
}

// addRails dials each interface of the peer that no rail uses. A failure only
// means that there is no such route.
func (l *link) addRails() {
	t := l.transport
	if !l.wantsRails || len(l.rails) == 0 || len(l.address.IPs) <= len(l.rails) || time.Now().Before(l.nextSearch) {
		return
	}
	l.nextSearch = time.Now().Add(extraRailInterval)
	unused := map[uint16][]peernet.IP{}
	for _, ip := range l.address.IPs {
		inUse := slices.ContainsFunc(l.rails, func(r *rail) bool { return r.route.peers == ip.Interface })
		ours := slices.ContainsFunc(t.listener.Address().IPs, func(own peernet.IP) bool { return own.Addr == ip.Addr })
		if ip.Interface != 0 && !inUse && !ours {
			unused[ip.Interface] = append(unused[ip.Interface], ip)
		}
	}
	for _, ips := range unused {
		target := peernet.Target{Peer: nameOf(l.peer), Address: peernet.Address{Port: l.address.Port, IPs: ips}, Timeout: extraRailTimeout}
		t.workers.Go(func() {
			if conn, err := t.network.Dial(t.running, target); err == nil {
				_ = t.join(conn, dialedExtra)
			}
		})
	}
}

func (t *Transport) accept() {
	for {
		conn, err := t.listener.Accept()
		if err != nil {
			return
		}
		peer := processOf(conn)
		if conn.Peer.Role != peernet.Process || t.identity.SecretWith(peer) == nil || peer == t.identity.Self {
			conn.Close()
			continue
		}
		t.admit(conn)
		t.workers.Go(func() { _ = t.join(conn, accepted) }) // the dialer tries again
	}
}
