// Package relay moves frames between processes of different sites, through gateways.
//
// It wraps another transport, the hop, which joins a process to the gateways of
// its own site. A link is the channel of package reliable with one circuit, a
// rail, on each path between the two sites. So numbering and acknowledgements
// run from end to end, and what a gateway held when it died is sent again.
package relay

import (
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/transport"
	"github.com/navette-mpi/navette/internal/transport/reliable"
	"github.com/navette-mpi/navette/internal/wan/circuit"
	"github.com/navette-mpi/navette/internal/wan/route"
)

// Name is that of the transport.
const Name = "relay"

const (
	// budget is for the windows of all rails. They cost a process nothing,
	// but a gateway's hop keeps what it has sent until the process has read it.
	budget = 8 * circuit.HopWindow

	// A process that has no link looks at the hop only once in so many polls.
	lazyPolls = 16

	lingerLimit = 2 * time.Second
	lingerStep  = 200 * time.Microsecond
)

var errClosed = errors.New("the relay transport is closed")

// Transport implements transport.Transport.
type Transport struct {
	identity transport.Identity
	plan     *route.Plan
	site     int
	first    circuit.Member // that stands for process 0 of the identity's map
	services bool
	born     time.Time

	host        transport.Host
	hop         transport.Transport
	hopIdentity transport.Identity
	gateways    map[int]*gateway // of this site
	budget      *circuit.Budget
	cheapest    map[int][]route.Path // by site, while all is well

	pool    *reliable.Pool
	links   map[placement.Process]*link
	pending []*link // that Poll must advance
	spare   []*link
	vector  [][]byte
	scratch []byte

	polling bool
	more    bool // the frame being sent may be held
	skips   int  // polls until the hop's next
	closed  bool
	armed   atomic.Bool
}

// New returns the transport of a process. The hop must be of the kind that the entrances name.
func New(identity transport.Identity, access route.Access, hop circuit.Hop) (transport.Transport, error) {
	return newTransport(identity, access, hop, circuit.FirstProcess(&access.Plan)+circuit.Member(access.Former))
}

func newTransport(identity transport.Identity, access route.Access, hop circuit.Hop, first circuit.Member) (*Transport, error) {
	t := &Transport{
		identity: identity, plan: &access.Plan, site: identity.Map.BlockOf(identity.Self).Site, first: first, born: time.Now(),
		gateways: map[int]*gateway{}, budget: circuit.NewBudget(budget), cheapest: map[int][]route.Path{},
		links: map[placement.Process]*link{},
	}
	t.pool = reliable.NewPool(func() time.Duration { return time.Since(t.born) })
	if slices.ContainsFunc(identity.Map.Blocks(), func(b placement.Block) bool { return b.Site < 0 || b.Site >= len(t.plan.Sites) }) {
		return nil, fault.New(fault.Other, "the job has ranks on a site that is not in its plan")
	}
	for _, index := range t.plan.GatewaysOf(t.site) {
		g := &gateway{transport: t, index: index, lost: fmt.Errorf("%s is not running", t.plan.Describe(index))}
		if i := slices.IndexFunc(access.Entrances, func(e route.Entrance) bool { return e.Gateway == index }); i >= 0 {
			g.address, g.lost = access.Entrances[i].Address, nil
		}
		t.gateways[index] = g
	}
	var err error
	if t.hopIdentity, err = circuit.HopIdentity(t.plan, t.member(identity.Self), access.Secret); err != nil {
		return nil, err
	}
	if t.hop, err = hop(t.hopIdentity); err != nil {
		return nil, err
	}
	return t, nil
}

func (t *Transport) member(p placement.Process) circuit.Member {
	return t.first + circuit.Member(p.Index)
}

// Start implements transport.Transport. It connects to every gateway of the
// site, since no gateway dials a process that it has not heard from.
func (t *Transport) Start(host transport.Host) error {
	t.host = host
	if err := t.hop.Start(hopHost{host, t}); err != nil {
		return err
	}
	host.Lock()
	defer host.Unlock()
	for _, g := range t.gateways {
		if g.lost == nil {
			g.attach()
		}
	}
	return nil
}

// Address implements transport.Transport. A peer is found by its place in the job alone.
func (t *Transport) Address() []byte { return []byte{} }

// Open implements transport.Transport.
func (t *Transport) Open(peer placement.Process, _ []byte) transport.Link {
	l := t.link(peer)
	if len(l.rails) == 0 {
		l.connect()
	}
	return l
}

// Poll implements transport.Transport.
func (t *Transport) Poll() bool {
	if len(t.links) == 0 && t.skips > 0 {
		t.skips--
		return false
	}
	t.polling = true
	moved := t.progress()
	moved = t.hop.Poll() || moved
	moved = t.progress() || moved
	if t.polling, t.skips = false, lazyPolls; moved {
		t.skips = 0
	}
	return moved
}

// progress does what is pending for each link. It ends, since no credit comes meanwhile.
func (t *Transport) progress() (moved bool) {
	for len(t.pending) > 0 {
		links := t.pending
		t.pending, t.spare = t.spare[:0], links
		for _, l := range links {
			l.pending = false
			l.progress()
		}
		moved = true
	}
	return moved
}

// Arm implements transport.Transport.
func (t *Transport) Arm() bool {
	t.armed.Store(true)
	t.skips = 0
	return len(t.pending) == 0 && t.hop.Arm()
}

// Disarm implements transport.Transport.
func (t *Transport) Disarm() {
	t.armed.Store(false)
	t.skips = 0
	t.hop.Disarm()
}

// Drained implements transport.Transport.
func (t *Transport) Drained() bool {
	drained := true
	for _, l := range t.links {
		if !l.channel.Drained() {
			drained = false
			l.flushFrames()
		}
	}
	return drained
}

// Close implements transport.Transport. It gives the gateways a moment to take
// the goodbyes, without which peers would take this end for a failure.
func (t *Transport) Close() error {
	if t.host != nil {
		t.host.Lock()
		t.closed = true
		for _, l := range t.links {
			l.close()
		}
		t.pending = nil
		for deadline := time.Now().Add(lingerLimit); !t.hop.Drained() && time.Now().Before(deadline); t.hop.Poll() {
			t.host.Unlock()
			time.Sleep(lingerStep)
			t.host.Lock()
		}
		t.host.Unlock()
	}
	return t.hop.Close()
}
