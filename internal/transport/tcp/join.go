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

// Whether a new connection becomes a lane is up to the process with the lower
// job and index, the arbiter, so that a pair keeps one even when both dial at once.
// The other end sends a greeting, and the arbiter answers with its own.

const maxLanes = 8

type greeting struct {
	Flags     uint8
	Interface uint16 // of the sender's end
	LastLane  uint64
	Lanes     [maxLanes]uint64             // any other up to LastLane is dead
	Address   [peernet.MaxAddressText]byte // padded with zeros
}

const (
	flagExtra = 1 << iota // the sender dialed for one more route
	flagKept              // the arbiter made the connection lane number LastLane
	flagLost              // the sender has given the receiver up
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

// join makes conn a lane or closes it. It is called without the lock.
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
	theirs, err := t.hear(conn, own, !arbiter)
	if err != nil {
		conn.Close()
		return err
	}
	n := &lane{link: l, route: route{own.Interface, theirs.Interface}}
	remote := conn.RemoteIP()

	t.host.Lock()
	defer t.host.Unlock()
	if t.running.Err() != nil {
		return conn.Close()
	}
	l.heed(theirs)
	if arbiter {
		l.arbitrate(n, conn, theirs, from)
	} else if theirs.Flags&flagKept != 0 && l.cause == nil {
		n.number, n.socket = theirs.LastLane, t.adopt(conn, n)
		l.lastLane = max(l.lastLane, n.number)
	} else {
		conn.Close()
	}
	if n.socket != nil {
		l.attach(n, remote, from)
	}
	l.reconnect()
	return nil
}

func (l *link) greeting(conn *peernet.Conn, from origin) *greeting {
	address := l.transport.listener.Address()
	g := &greeting{Interface: address.InterfaceOf(conn), LastLane: l.lastLane}
	copy(g.Address[:], address.String())
	for i, n := range l.lanes[:min(len(l.lanes), maxLanes)] {
		g.Lanes[i] = n.number
	}
	if from == dialedExtra {
		g.Flags |= flagExtra
	}
	if l.cause != nil {
		g.Flags |= flagLost
	}
	return g
}

// hear waits for the peer's greeting, for as long as its host is alive.
func (t *Transport) hear(conn *peernet.Conn, own *greeting, speakFirst bool) (*greeting, error) {
	defer context.AfterFunc(t.running, func() { conn.Close() })()
	if speakFirst {
		if err := binary.Write(conn, binary.LittleEndian, own); err != nil {
			return nil, err
		}
	}
	theirs := new(greeting)
	return theirs, binary.Read(conn, binary.LittleEndian, theirs)
}

// heed takes the peer's address, and drops the lanes that the peer has dropped:
// a break that only one end has seen would otherwise block its own repair.
func (l *link) heed(theirs *greeting) {
	address, err := peernet.ParseAddress(string(bytes.TrimRight(theirs.Address[:], "\x00")))
	switch {
	case err != nil:
		l.doom("cannot be understood", err)
	case theirs.Flags&flagLost != 0:
		l.doom("is lost", errGivenUp)
	case l.address.Port == 0:
		l.address = address
	}
	for _, n := range slices.Clone(l.lanes) {
		if n.number <= theirs.LastLane && !slices.Contains(theirs.Lanes[:], n.number) {
			l.drop(n)
		}
	}
}

// arbitrate answers the peer. If n is to be kept, it gets a number and a socket.
func (l *link) arbitrate(n *lane, conn *peernet.Conn, theirs *greeting, from origin) {
	newRoute := !slices.ContainsFunc(l.lanes, func(other *lane) bool { return other.route == n.route })
	extra := (from == dialedExtra || theirs.Flags&flagExtra != 0) && newRoute && len(l.lanes) < maxLanes
	keep := l.cause == nil && (len(l.lanes) == 0 || extra)
	answer := l.greeting(conn, from)
	if keep {
		l.lastLane++
		n.number, answer.LastLane = l.lastLane, l.lastLane
		answer.Flags |= flagKept
	}
	// This cannot block, as all that was written before has been read.
	if err := binary.Write(conn, binary.LittleEndian, answer); err != nil || !keep {
		conn.Close()
		return
	}
	n.socket = l.transport.adopt(conn, n)
}

func (t *Transport) adopt(conn *peernet.Conn, n *lane) polled.Socket {
	return t.sockets.Adopt(conn, n, polled.Options{Portable: t.pumped, Local: n.link.local})
}

func (l *link) attach(n *lane, remote netip.Addr, from origin) {
	n.stream = l.channel.AddLane()
	l.lanes = append(l.lanes, n)
	l.cancelDial()
	if len(l.lanes) == 1 {
		l.known, l.dialed = netip.Addr{}, from != accepted
		if l.dialed || slices.ContainsFunc(l.address.IPs, func(ip peernet.IP) bool { return ip.Addr == remote }) {
			l.known = remote
		}
	}
	l.flushFrames()
	l.enlist()
	l.transport.sockets.Signal(n) // TLS may have read ahead
	l.widen()
}
