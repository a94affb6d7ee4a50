package engine

import (
	"math"
	"slices"

	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/transport"
)

// transports sorts a process's transports by what they cost. Shared memory, which is
// any that has a doorbell, is polled with a load. A network is polled with a system
// call, so a wait that does not need it polls it only as often as it has earned.
type transports struct {
	memories []transport.Doorbell
	networks []network

	networkDue      int // polls until theirs
	networkInterval int // what they have earned, in polls
	networkPolls    uint
}

type network struct {
	transport.Transport
	inUse, armed bool
}

// A reach says where a wait may get its frames from. Its value is the most polls
// that may pass between two of the networks.
type reach int

const (
	overNetwork reach = 1
	anywhere    reach = 32
	inMemory    reach = 8192
)

const (
	// idlePollInterval is how rarely a network that is not in use is polled, among those that are.
	idlePollInterval = 64
	// pollsInYield is what a turn on a shared core counts for.
	pollsInYield = 256
	// judgedRequests bounds the work of finding a wait's reach.
	judgedRequests = 16
)

func (p *Process) addTransport(t transport.Transport) {
	if memory, is := t.(transport.Doorbell); is {
		p.memories = append(p.memories, memory)
	} else {
		p.networks, p.networkDue = append(p.networks, network{Transport: t}), 0
	}
}

func (p *Process) markInUse(t transport.Transport) {
	if i := slices.IndexFunc(p.networks, func(n network) bool { return n.Transport == t }); i >= 0 {
		p.networks[i].inUse, p.networked = true, true
	}
}

// pollFor makes one poll of a wait, which has begun with attend.
func (p *Process) pollFor(r reach) (moved bool) {
	moved = p.pollMemories()
	if p.networkDue--; p.networkDue <= 0 {
		moved = p.pollNetworks(false) || moved
		if p.networkDue = min(p.networkInterval, int(r)); len(p.networks) == 0 {
			p.networkDue = math.MaxInt
		}
	}
	return moved
}

// poll drives the transports that are in use.
func (p *Process) poll() {
	p.pollMemories()
	p.pollNetworks(false)
}

func (p *Process) pollAll() (moved bool) {
	moved = p.pollMemories()
	return p.pollNetworks(true) || moved
}

func (p *Process) pollMemories() (moved bool) {
	for _, t := range p.memories {
		if p.inline.rank != nil {
			moved = t.PollFirst() || moved
		} else {
			moved = t.Poll() || moved
		}
	}
	return moved
}

func (p *Process) pollNetworks(all bool) (moved bool) {
	p.networkPolls++
	all = all || !p.networked || p.networkPolls%idlePollInterval == 0
	for i := 0; i < len(p.networks); i++ {
		if n := p.networks[i]; (all || n.inUse) && n.Poll() {
			moved = true
			p.markInUse(n.Transport)
		}
	}
	if p.networkInterval = min(2*p.networkInterval+1, int(inMemory)); moved {
		p.networkInterval = int(anywhere)
	}
	return moved
}

// sameReach returns the reach of every wait, or 0 if that depends on the wait.
func (p *Process) sameReach() reach {
	switch {
	case len(p.memories) == 0:
		return overNetwork
	case !p.networked: // they are armed, so a first frame wakes the progress thread
		return inMemory
	}
	return 0
}

func (p *Process) reachOfWait(w *waiter) reach {
	r := p.sameReach()
	if r != 0 {
		return r
	}
	if r = inMemory; len(w.requests) == 0 && p.until == nil || len(w.requests) > judgedRequests {
		r = anywhere
	}
	for _, request := range w.requests[max(len(w.requests)-judgedRequests, 0):] {
		if request.op != nil {
			r = min(r, p.reachOfOperation(request.op))
		}
	}
	return r
}

func (p *Process) reachOfOperation(op *operation) reach {
	if op.role == external && (op.task || op.exchanges != nil) && p.sameReach() == 0 {
		return anywhere
	}
	return p.reachOf(&op.Transfer)
}

func (p *Process) reachOf(t *Transfer) reach {
	if t.Conn != nil && t.Conn.urgent == nil {
		return overNetwork
	}
	return p.reachOfSource(t.Source, t.Peer)
}

func (p *Process) reachOfSource(source int, from placement.Endpoint) reach {
	if r := p.sameReach(); r != 0 {
		return r
	}
	switch known := &p.recent[from%recentPeers]; {
	case source == AnySource:
		return anywhere
	case p.local(from) != nil:
		return inMemory
	case known.endpoint != from || known.peer == nil || len(known.peer.conns) != 1:
		return anywhere
	case known.peer.urgent != nil:
		return inMemory
	}
	return overNetwork
}
