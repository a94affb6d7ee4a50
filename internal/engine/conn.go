package engine

import (
	"unsafe"

	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/transport"
)

// A Conn is a link to a peer, with the thresholds that follow from its path.
// Sends take the peer's usual connection unless their Transfer names another. Messages
// that take different connections may overtake each other.
type Conn struct {
	link      transport.Link
	urgent    transport.UrgentLink    // the link, if its peer can be rung
	unlocking transport.UnlockingLink // the link, if it is one
	path      transport.Path
	ring      unsafe.Pointer `c:"shared"` // what C may write to, if anything

	// Both limits are negative once the peer is lost. Between them, a message in one piece is eager if the link has room for it.
	eagerLimit int
	roomLimit  int `c:"shared"`
}

// eagerLatencies is how many latencies an eager message may take to copy.
// Beyond that, the round trip of a rendezvous costs less than the extra copy.
const eagerLatencies = 8

func (p *Process) newConn(link transport.Link) Conn {
	path := link.Path()
	breakEven := int(min(eagerLatencies*path.Latency.Seconds()*path.Bandwidth, 1<<30))
	urgent, _ := link.(transport.UrgentLink)
	unlocking, _ := link.(transport.UnlockingLink)
	eagerLimit := min(max(breakEven, transport.MinBody), path.MaxBody, p.pool.eagerLimit)
	roomLimit := eagerLimit
	if _, is := link.(transport.RoomyLink); is {
		roomLimit = min(transport.MaxRoomyBody, p.pool.eagerLimit)
	}
	return Conn{link, urgent, unlocking, path, sharedPart(link), eagerLimit, roomLimit}
}

// takesEager reports whether so many bytes in one piece may go in the next frame.
func (c *Conn) takesEager(size int) bool {
	return size <= c.eagerLimit || size <= c.roomLimit && c.link.(transport.RoomyLink).HasRoom(size)
}

func (c *Conn) refuseEager() { c.eagerLimit, c.roomLimit = -1, -1 }

// Network returns the name of the connection's transport.
func (c *Conn) Network() string { return c.path.Name }

// EagerLimit returns the largest message that may go with its envelope.
func (c *Conn) EagerLimit() int { return c.roomLimit }

type openConn struct {
	Conn
	via transport.Transport
}

// open returns the connection to a peer over a transport, which is opened once.
func (to *peer) open(via transport.Transport, address []byte) *Conn {
	for _, c := range to.conns {
		if c.via == via {
			return &c.Conn
		}
	}
	c := &openConn{to.process.newConn(via.Open(to.id, address)), via}
	to.conns = append(to.conns, c)
	to.process.markInUse(via)
	return &c.Conn
}

func (to *peer) connOf(t *Transfer) *Conn {
	if t.Conn != nil {
		return t.Conn
	}
	return &to.Conn
}

// ConnTo returns the connection to an endpoint over the named transport, or over the
// usual one for "". It may wait for the peer's address. It returns nil for a
// rank of this process, which needs no transport.
func (p *Process) ConnTo(e placement.Endpoint, network string) (*Conn, error) {
	if p.local(e) != nil {
		return nil, nil
	}
	via, address, err := p.config.Route(p.lifetime, p.ProcessOf(e), network)
	if err != nil {
		return nil, err
	}
	p.lock()
	defer p.unlock()
	if p.failure != nil {
		return nil, p.failure
	}
	to := p.peerAt(e)
	if to.lost != nil {
		return nil, to.lost
	}
	return to.open(via, address), nil
}
