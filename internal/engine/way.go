package engine

import (
	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/transport"
)

// A Way is a link to a peer, with the thresholds that follow from its path.
// Sends take the peer's usual way unless their Transfer names another. Messages
// that take different ways may overtake each other.
type Way struct {
	link       transport.Link
	path       transport.Path
	eagerLimit int // negative once the peer is lost
}

// eagerLatencies is how many latencies an eager message may take to copy.
// Beyond that, the round trip of a rendezvous costs less than the extra copy.
const eagerLatencies = 8

func (p *Process) newWay(link transport.Link) Way {
	path := link.Path()
	breakEven := int(min(eagerLatencies*path.Latency.Seconds()*path.Bandwidth, 1<<30))
	return Way{link, path, min(max(breakEven, transport.MinBody), path.MaxBody, p.pool.eagerLimit)}
}

// Network returns the name of the way's transport.
func (w *Way) Network() string { return w.path.Name }

// open returns the way to a peer over a transport, which is opened once.
func (to *peer) open(via transport.Transport, address []byte) *Way {
	if to.ways[via] == nil {
		if to.ways == nil {
			to.ways = map[transport.Transport]*Way{}
		}
		to.ways[via] = new(to.process.newWay(via.Open(to.id, address)))
		to.process.markInUse(via)
	}
	return to.ways[via]
}

func (to *peer) wayOf(t *Transfer) *Way {
	if t.Way != nil {
		return t.Way
	}
	return &to.Way
}

// WayTo returns the way to an endpoint over the named transport, or over the
// usual one for "". It may wait for the peer's address. It returns nil for a
// rank of this process, which needs no transport.
func (p *Process) WayTo(e placement.Endpoint, network string) (*Way, error) {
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
