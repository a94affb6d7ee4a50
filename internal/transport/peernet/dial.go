package peernet

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/navette-mpi/navette/internal/base/resource"
	"github.com/navette-mpi/navette/internal/base/settings"
)

const (
	stagger      = 100 * time.Millisecond // between the first tries of two addresses
	connectLimit = 3 * time.Second        // of one try
	firstRetry   = 5 * time.Millisecond
	lastRetry    = 500 * time.Millisecond

	// A full listen queue drops a call, and the kernel repeats it only after a
	// second. So the first tries are short, and of random length, to part callers.
	firstConnectLimit      = 250 * time.Millisecond
	firstLocalConnectLimit = 10 * time.Millisecond

	// localPatience, in timeouts, is how long a listen queue on this host may stay full.
	localPatience = 15
)

// Forever is a Timeout or Patience that never runs out.
const Forever = resource.Forever

// A Target is a member to connect to.
type Target struct {
	Peer    Name
	Address Address

	// Host, if set, is a name or address that is tried after the others. Behind
	// NAT the name by which a host was started may be the only one that works.
	Host string

	// Known, if valid, is an address that has led to the peer before. It is
	// tried first, and a refusal there means that the peer is gone.
	Known netip.Addr

	// Local says that the peer is on this host.
	Local bool

	// Timeout bounds the time without a connection, and Patience the time that
	// a listener may take to answer on one. Zero means the setting host-timeout.
	Timeout, Patience time.Duration
}

type outcome struct {
	index int
	conn  *Conn
	err   error
}

// Dial connects to the target by whichever address first proves to lead to it.
// Unless ctx ends first, the error is a *DialError.
func (c Config) Dial(ctx context.Context, target Target) (*Conn, error) {
	limit := cmp.Or(settings.HostTimeout.Get(c.Settings), Forever)
	target.Timeout, target.Patience = cmp.Or(target.Timeout, limit), cmp.Or(target.Patience, limit)
	failure := &DialError{Attempts: target.attempts()}
	outcomes := make(chan outcome)
	trying, cancel := context.WithCancel(ctx)
	var workers sync.WaitGroup
	defer workers.Wait()
	defer cancel()

	started := 0
	for ended := 0; ended < len(failure.Attempts); {
		var next <-chan time.Time
		if index := started; index < len(failure.Attempts) {
			address := failure.Attempts[index].Address
			workers.Go(func() { c.report(trying, target, index, address, outcomes) })
			started++
			next = time.After(stagger)
		}
		select {
		case <-next:
		case <-ctx.Done():
			return nil, ctx.Err()
		case o := <-outcomes:
			if o.err == nil {
				o.conn.commit()
				return o.conn, nil
			}
			ended++
			failure.Attempts[o.index].Err = o.err
			if _, mismatch := errors.AsType[*VersionError](o.err); mismatch ||
				o.index == 0 && target.Known.IsValid() && errors.Is(o.err, errnoRefused) {
				return nil, &DialError{failure.Attempts[o.index : o.index+1]}
			}
		}
	}
	return nil, failure
}

// Introduce is the dialer's handshake on a connection of any kind, which the
// caller has made, and which is closed on failure or if ctx ends first.
func (c Config) Introduce(ctx context.Context, socket net.Conn, peer Name) (*Conn, error) {
	conn := &Conn{Conn: socket, Peer: peer, socket: socket}
	stop := context.AfterFunc(ctx, func() { socket.Close() })
	err := c.introduce(conn)
	if err == nil {
		conn.commit()
	}
	if !stop() {
		err = errSilent
	}
	if err != nil {
		socket.Close()
		return nil, err
	}
	return conn, nil
}

// report tries one address and hands over the outcome.
func (c Config) report(ctx context.Context, target Target, index int, address string, outcomes chan<- outcome) {
	conn, err := c.persist(ctx, target, address)
	select {
	case outcomes <- outcome{index, conn, err}:
	case <-ctx.Done():
		if conn != nil {
			conn.Close()
		}
	}
}

// persist tries one address until it works, cannot work, or time is up. No try
// is charged more than its limit, so that a process that was itself suspended
// does not blame its peer.
func (c Config) persist(ctx context.Context, target Target, address string) (*Conn, error) {
	left, least := target.Timeout, firstConnectLimit
	if target.Local {
		least = firstLocalConnectLimit
	}
	for retry := firstRetry; ; retry, least = min(2*retry, lastRetry), min(2*least, connectLimit) {
		start, limit := time.Now(), min(max(left, lastRetry), least+rand.N(least), connectLimit)
		conn, err := c.try(ctx, target, address, limit)
		spent := min(time.Since(start), limit) + retry
		if target.Local && isTimeout(err) { // the host lives, so the peer's listen queue is full
			spent /= localPatience
		}
		left -= spent
		if err == nil || isFinal(err) || left <= 0 || !Pause(ctx, retry) {
			return conn, err
		}
	}
}

func (c Config) try(ctx context.Context, target Target, address string, limit time.Duration) (*Conn, error) {
	dialer := net.Dialer{Timeout: limit, KeepAlive: -1, KeepAliveConfig: keepAlive(settings.HostTimeout.Get(c.Settings))}
	socket, err := resource.Open(func() (net.Conn, error) { return dialer.DialContext(ctx, "tcp", address) })
	if err != nil {
		return nil, err
	}
	conn := &Conn{Conn: socket, Peer: target.Peer, socket: socket}
	waiting, cancel := context.WithTimeoutCause(ctx, target.Patience, errSilent)
	defer cancel()
	stop := context.AfterFunc(waiting, func() { socket.Close() })
	// The hello would otherwise be sent to a dead host for many minutes.
	conn.limitUnacknowledged(settings.HostTimeout.Get(c.Settings))
	err = c.introduce(conn)
	conn.limitUnacknowledged(0)
	if !stop() {
		err = context.Cause(waiting)
	}
	if err != nil {
		socket.Close()
		return nil, err
	}
	return conn, nil
}

// attempts lists the addresses to try, likeliest first: the known one, those
// on a subnet of ours, the rest, the host's name, and last those that this host
// has too, which is what a container bridge looks like.
func (t Target) attempts() (attempts []Attempt) {
	var local []localIP
	if len(t.Address.IPs) > 1 || t.Host != "" {
		local, _ = localIPs() // only the order depends on them
	}
	var near, far, own []string
	for _, ip := range t.Address.IPs {
		switch {
		case slices.ContainsFunc(local, func(l localIP) bool { return l.Addr == ip.Addr }):
			own = append(own, ip.String())
		case slices.ContainsFunc(local, func(l localIP) bool { return l.subnet.Contains(ip.Addr) }):
			near = append(near, ip.String())
		default:
			far = append(far, ip.String())
		}
	}
	if t.Known.IsValid() {
		near = slices.Insert(near, 0, t.Known.String())
	}
	for _, host := range slices.Concat(near, far, []string{t.Host}, own) {
		attempt := Attempt{Address: net.JoinHostPort(host, strconv.Itoa(int(t.Address.Port)))}
		if host != "" && !slices.Contains(attempts, attempt) {
			attempts = append(attempts, attempt)
		}
	}
	return attempts
}
