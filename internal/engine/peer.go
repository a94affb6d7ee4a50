package engine

import (
	"sync"

	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/engine/wire"
	"github.com/navette-mpi/navette/internal/transport"
)

// A peer is another process that this one talks to. It is made on first use.
type peer struct {
	process *Process
	id      placement.Process

	Conn  // the usual one
	conns []*openConn

	credit       int   `c:"shared"` // what this process may still send eagerly
	allowance    int   `c:"shared"` // what the peer may have here in all
	owed         int   `c:"shared"` // credit freed and not yet returned
	counted      int64 // see count
	creditMisses uint  // sends that have found no credit
	loan         loan
	backlog      backlog
	parts        eagerParts
	rtrPeer

	finalized finalizeNotices // its ranks that have finalized
	lost      error           `c:"shared"`

	cancellable map[uint32]queuedRTS // by send ID; nil until the peer first cancels
}

func (p *Process) peerAt(e placement.Endpoint) *peer {
	if known := p.recent[e%recentPeers]; known.endpoint == e && known.peer != nil {
		return known.peer
	}
	return p.findPeerAt(e)
}

const recentPeers = 256

type recentPeer struct {
	endpoint placement.Endpoint `c:"shared"`
	peer     *peer              `c:"shared"`
}

func (p *Process) findPeerAt(e placement.Endpoint) *peer {
	found := p.loopback
	if found == nil {
		found = p.peer(p.processOf(e))
	}
	p.recent[e%recentPeers] = recentPeer{e, found}
	return found
}

func (p *Process) peer(id placement.Process) *peer {
	if known := p.peers[id]; known != nil {
		return known
	}
	created := &peer{process: p, id: id}
	created.credit, created.allowance = created.firstAllowance(), created.firstAllowance()
	created.Conn = p.newConn(&unroutedLink{peer: created})
	p.peers[id] = created
	for _, rank := range p.finalized {
		created.sendFinalized(rank)
	}
	for i := 0; p.contacts != nil && i < len(p.deaths); i++ {
		created.sendDied(p.deaths[i])
	}
	return created
}

// send sends a frame that has no body.
func (to *peer) send(h *wire.Header) {
	if to.lost == nil {
		to.link.Send(h.Encode(&to.process.header), nil, false)
	}
}

// sendCounted is send for a frame that no wait stands for, so that nobody takes the wait for it for a deadlock.
func (to *peer) sendCounted(h *wire.Header) {
	to.count(+1)
	to.send(h)
	to.process.urgeOneWay(&to.Conn)
}

// unroutedLink keeps the first frames to a peer while its address is looked up.
type unroutedLink struct {
	peer   *peer
	frames []waitingFrame
	copies *[]byte // of their headers and bodies
}

// spareCopies passes that memory on from one new peer to the next.
var spareCopies = sync.Pool{New: func() any { return new([]byte) }}

type waitingFrame struct {
	header, body []byte
	source       transport.Source
	urgent       bool
}

func (l *unroutedLink) Path() transport.Path { return transport.Path{MaxBody: transport.MinBody} }

func (l *unroutedLink) Send(header, body []byte, _ bool) {
	l.keep(waitingFrame{header: l.copyOf(header), body: l.copyOf(body)})
}

func (l *unroutedLink) Stream(header []byte, body transport.Source) {
	l.keep(waitingFrame{header: l.copyOf(header), source: body})
}

func (l *unroutedLink) Urge() {
	if len(l.frames) > 0 {
		l.frames[len(l.frames)-1].urgent = true
	}
}

func (l *unroutedLink) copyOf(data []byte) []byte {
	if l.copies == nil {
		l.copies = spareCopies.Get().(*[]byte)
		*l.copies = (*l.copies)[:0]
	}
	*l.copies = append(*l.copies, data...)
	return (*l.copies)[len(*l.copies)-len(data):]
}

func (l *unroutedLink) keep(f waitingFrame) {
	if len(l.frames) == 0 {
		l.peer.process.routing++
		go l.route()
	}
	l.frames = append(l.frames, f)
}

func (l *unroutedLink) route() {
	to, p := l.peer, l.peer.process
	via, address, err := p.config.Route(p.lifetime, to.id, "")
	p.lock()
	defer p.unlock()
	p.routing--
	if err == nil {
		err = p.lifetime.Err()
	}
	if err != nil {
		to.Lost(err)
	}
	if to.lost == nil {
		to.Conn = *to.open(via, address)
	}
	for _, f := range l.frames {
		switch {
		case to.lost != nil && f.source != nil:
			f.source.Release(to.lost)
		case to.lost != nil:
		case f.source != nil:
			to.link.Stream(f.header, f.source)
		default:
			if to.link.Send(f.header, f.body, false); f.urgent {
				p.urgeOneWay(&to.Conn)
			}
		}
	}
	spareCopies.Put(l.copies)
	l.copies = nil
	p.doorbell.Wake()
}
