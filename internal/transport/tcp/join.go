package tcp

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"net/netip"
	"slices"

	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/transport/peernet"
	"github.com/navette-mpi/navette/internal/transport/polled"
)

// Whether a new connection becomes a rail is up to the process with the lower
// job and index, the arbiter, so that a pair keeps one even when both dial at once.
// The other end sends a greeting, and the arbiter answers with its own.

const maxRails = 8

type greeting struct {
	Flags     uint8
	Interface uint16 // of the sender's end
	LastRail  uint64
	Rails     [maxRails]uint64             // any other up to LastRail is dead
	Address   [peernet.MaxAddressText]byte // padded with zeros
}

const (
	flagExtra = 1 << iota // the sender dialed for one more route
	flagKept              // the arbiter made the connection rail number LastRail
	flagLost              // the sender has given the receiver up
	flagLimit             // the sender limits its links
	flagAcks              // the sender heeds marked packets: see nagle.go
)

type origin int

const (
	accepted origin = iota
	dialedFirst
	dialedExtra
)

var errGivenUp = errors.New("it has given this process up for lost")

func processOf(conn *peernet.Conn) placement.Process {
	return placement.Process{Job: conn.Peer.Job, Index: conn.Peer.Index}
}

// join makes conn a rail or closes it. It is called without the lock.
func (t *Transport) join(conn *peernet.Conn, from origin) error {
	peer := processOf(conn)
	arbiter := cmp.Or(cmp.Compare(t.identity.Self.Job, peer.Job), cmp.Compare(t.identity.Self.Index, peer.Index)) < 0
	t.host.Lock()
	l := t.link(peer)
	own := l.greeting(conn, from)
	t.host.Unlock()
	if !l.local {
		conn.LimitSilence(t.timeout / 2)
	}
	theirs, err := t.readGreeting(conn, own, !arbiter)

	t.host.Lock()
	defer t.host.Unlock()
	if err != nil || t.running.Err() != nil {
		conn.Close()
		l.abandonJoin()
		return err
	}
	r, remote := &rail{link: l, route: route{own.Interface, theirs.Interface}}, conn.RemoteIP()
	l.takeGreeting(theirs)
	if arbiter {
		l.arbitrate(r, conn, theirs, from)
	} else if theirs.Flags&flagKept != 0 && !l.channel.Lost() {
		r.number, r.socket = theirs.LastRail, t.adopt(conn, r)
		l.lastRail = max(l.lastRail, r.number)
	} else {
		conn.Close()
	}
	if r.socket != nil {
		r.prepareNagle(theirs.Flags&flagAcks != 0)
		l.attach(r, remote, from)
	}
	l.reconnect()
	return nil
}

// abandonJoin gives up the place that a caller had taken, unless there is something to dial for.
func (l *link) abandonJoin() {
	switch {
	case len(l.rails) > 0 || l.stopDial != nil || l.state < connecting:
	case l.channel.Idle():
		l.suspend()
	default:
		l.reconnect()
	}
}

func (l *link) greeting(conn *peernet.Conn, from origin) *greeting {
	address := l.transport.listener.Address()
	g := &greeting{Interface: address.InterfaceOf(conn), LastRail: l.lastRail}
	copy(g.Address[:], address.String())
	for i, r := range l.rails[:min(len(l.rails), maxRails)] {
		g.Rails[i] = r.number
	}
	if from == dialedExtra {
		g.Flags |= flagExtra
	}
	if l.channel.Lost() {
		g.Flags |= flagLost
	}
	if l.transport.limit != unlimited {
		g.Flags |= flagLimit
	}
	if polled.Gathers && !l.transport.pumped {
		g.Flags |= flagAcks
	}
	return g
}

// readGreeting waits for the peer's greeting, for as long as its host is alive.
func (t *Transport) readGreeting(conn *peernet.Conn, own *greeting, speakFirst bool) (*greeting, error) {
	defer context.AfterFunc(t.running, func() { conn.Close() })()
	if speakFirst {
		if err := binary.Write(conn, binary.LittleEndian, own); err != nil {
			return nil, err
		}
	}
	theirs := new(greeting)
	return theirs, binary.Read(conn, binary.LittleEndian, theirs)
}

// takeGreeting takes the peer's address, and drops the rails that the peer has dropped:
// a break that only one end has seen would otherwise block its own repair.
func (l *link) takeGreeting(theirs *greeting) {
	address, err := peernet.ParseAddress(string(bytes.TrimRight(theirs.Address[:], "\x00")))
	switch {
	case err != nil:
		l.markLost("cannot be understood", err)
	case theirs.Flags&flagLost != 0:
		l.markLost("is lost", errGivenUp)
	case l.address.Port == 0:
		l.address = address
	}
	l.suspendable = (l.transport.limit != unlimited || theirs.Flags&flagLimit != 0) && !l.transport.identity.LinksWitness()
	for _, r := range slices.Clone(l.rails) {
		if r.number <= theirs.LastRail && !slices.Contains(theirs.Rails[:], r.number) {
			l.drop(r)
		}
	}
}

// arbitrate answers the peer. If r is to be kept, it gets a number and a socket.
func (l *link) arbitrate(r *rail, conn *peernet.Conn, theirs *greeting, from origin) {
	newRoute := !slices.ContainsFunc(l.rails, func(other *rail) bool { return other.route == r.route })
	extra := (from == dialedExtra || theirs.Flags&flagExtra != 0) && newRoute && len(l.rails) < maxRails
	keep := !l.channel.Lost() && (len(l.rails) == 0 || extra)
	answer := l.greeting(conn, from)
	if keep {
		l.lastRail++
		r.number, answer.LastRail = l.lastRail, l.lastRail
		answer.Flags |= flagKept
	}
	// This cannot block, as all that was written before has been read.
	if err := binary.Write(conn, binary.LittleEndian, answer); err != nil || !keep {
		conn.Close()
		return
	}
	r.socket = l.transport.adopt(conn, r)
}

func (t *Transport) adopt(conn *peernet.Conn, r *rail) polled.Socket {
	return t.sockets.Adopt(conn, r, polled.Options{Portable: t.pumped, Local: r.link.local, Lend: t.lendAtOnce()})
}

// lendAtOnce shares out a part of the pipe memory that Linux allows a user, 64 MiB. Only
// a source's own memory is long enough to be lent, and that stays until it is acknowledged.
func (t *Transport) lendAtOnce() int {
	const ofHost, least, most = 8 << 20, 64 << 10, 1 << 20
	m := t.identity.Map
	return min(max(ofHost/m.ProcessesOn(m.HostOf(t.identity.Self)), least), most)
}

func (l *link) attach(r *rail, remote netip.Addr, from origin) {
	r.stream = l.channel.AddRail()
	l.rails = append(l.rails, r)
	l.cancelDial()
	if len(l.rails) == 1 {
		l.known, l.dialed = netip.Addr{}, from != accepted
		if l.dialed || slices.ContainsFunc(l.address.IPs, func(ip peernet.IP) bool { return ip.Addr == remote }) {
			l.known = remote
		}
	}
	if l.state < open {
		l.enter(open)
		l.transport.balance()
	}
	l.flushFrames()
	l.offerSuspension()
	l.markPending()
	l.transport.sockets.Signal(r) // TLS may have read ahead
	l.addRails()
}
