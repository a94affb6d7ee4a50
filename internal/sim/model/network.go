package model

import (
	"github.com/navette-mpi/navette/internal/base/prefetch"
	"github.com/navette-mpi/navette/internal/sim/machine"
)

// A frame crosses the network in segments of whole packets. A segment cuts
// through: its head goes on to the next link while its tail is still behind. A
// link carries one segment at a time, and others queue for it without limit. A
// frame has a window of segments under way, which keeps queues short and gives
// frames that share a link about equal parts of it.

// segmentBytes is the grain of contention.
const segmentBytes = 4 << 10

// A segment is one cache line, and a hop seldom needs more than that and the link.
type segment struct {
	frame  *frame
	tail   machine.Time      // when its last byte has come as far as its head
	ahead  [aheadLinks]int32 // the part of the route in which hop lies
	hop    int32             // the next link, as an index of the route
	bytes  int32             // of payload
	next   int32             // in a link's queue or the free list; 0 for none
	inNode bool
}

const (
	aheadLinks = 8
	noLink     = -1 // follows the last of a route
)

// link returns the next of g's route.
func (g *segment) link() int32 { return g.ahead[uint32(g.hop)%aheadLinks] }

// lookAhead follows a change of hop.
func (g *segment) lookAhead() {
	if g.hop%aheadLinks != 0 {
		return
	}
	if links := copy(g.ahead[:], g.frame.route[g.hop:]); links < aheadLinks {
		g.ahead[links] = noLink
	}
}

type link struct {
	busyUntil   machine.Time
	fullAt      machine.Time // when the bucket of a shaped link has all its tokens again
	first, last int32        // segments that enter the network here, and give way to those in transit
}

// A wire is a kind of link, ready for arithmetic.
type wire struct {
	latency  machine.Time
	perByte  float64 // picoseconds
	overhead int32   // bytes per packet

	// A shaped wire earns a byte's token in perToken, and holds those of burst.
	perToken float64
	burst    machine.Time
}

// longestBurst keeps sums from overflowing.
const longestBurst = float64(24 * 3600 * machine.Second)

func newWire(w machine.Wire, overhead int) wire {
	perByte := float64(machine.Second) / w.Bandwidth
	if w.Burst == 0 {
		return wire{latency: w.Latency, perByte: perByte, overhead: int32(overhead)}
	}
	return wire{w.Latency, float64(machine.Second) / w.BurstBandwidth, int32(overhead), perByte, machine.Time(min(float64(w.Burst)*perByte, longestBurst))}
}

type network struct {
	// Those of the machine; then for each node the way in, the way out and its memory;
	// and then, if the machine limits that, the way from memory to each rank.
	links                []link
	nodeLinks, rankLinks int32 // the first

	between                 [machine.BetweenSites + 1]wire // by kind
	oneKind                 bool
	injection, memory, core wire
	payload, segmentSize    int32

	segments    []segment // the first is unused
	freeSegment int32
	freeFrames  []*frame
}

// The links of a node.
const (
	leavingLink = iota
	enteringLink
	memoryLink
	linksPerNode
)

func (n *network) init(m *machine.Machine) {
	links := m.Links() + linksPerNode*m.Nodes()
	n.nodeLinks, n.rankLinks = int32(m.Links()), int32(links)
	if m.CoreBandwidth > 0 {
		n.core, links = newWire(machine.Wire{Bandwidth: m.CoreBandwidth}, 0), links+m.Ranks()
	}
	n.links, n.injection, n.memory = make([]link, links), newWire(m.Injection, m.PacketOverhead), newWire(m.Memory, 0)
	for kind, has := range [...]bool{machine.Local: true, machine.Global: m.Dragonfly != nil, machine.BetweenSites: m.Sites != nil} {
		if has {
			n.between[kind], n.oneKind = newWire(m.WireOf(machine.LinkKind(kind)), m.PacketOverhead), kind == 0
		}
	}
	n.payload = int32(m.PacketPayload)
	n.segmentSize = max(segmentBytes/n.payload, 1) * n.payload
	n.segments = make([]segment, 1)
}

// route sets the links of a frame, from its sender's node to its receiver's.
func (s *Simulation) route(f *frame) {
	from, to := s.machine.NodeOf(int(f.from)), s.machine.NodeOf(int(f.to))
	own := func(node int) int32 { return s.network.nodeLinks + int32(linksPerNode*node) }
	if f.inNode = from == to; !f.inNode {
		f.route = append(s.machine.Route(append(f.route[:0], own(from)+leavingLink), from, to), own(to)+enteringLink)
	} else if f.route = append(f.route[:0], own(from)+memoryLink); s.machine.CoreBandwidth > 0 {
		f.route = append(f.route, s.network.rankLinks+f.to)
	}
}

func (s *Simulation) wireOf(id int32, inNode bool) *wire {
	switch n := &s.network; {
	case id >= n.rankLinks:
		return &n.core
	case inNode:
		return &n.memory
	case id >= n.nodeLinks:
		return &n.injection
	case n.oneKind:
		return &n.between[machine.Local]
	default:
		return &n.between[s.machine.KindOf(id)]
	}
}

// onWire returns the bytes that a payload takes, with the overhead of its packets.
func (n *network) onWire(w *wire, bytes int32) float64 {
	packets := (bytes + n.payload - 1) / n.payload
	return float64(bytes + packets*w.overhead)
}

// window returns how many segments keep the slowest link of an idle route busy.
func (s *Simulation) window(f *frame) int {
	var latency, slowest machine.Time
	for _, id := range f.route {
		w := s.wireOf(id, f.inNode)
		latency, slowest = latency+w.latency, max(slowest, machine.Time(s.network.onWire(w, s.network.segmentSize)*w.perByte))
	}
	const most = 1 << 16
	return 2 + int(min(latency/max(slowest, 1), most))
}

// launch starts a segment on its frame's route.
func (s *Simulation) launch(f *frame, bytes int, at machine.Time) {
	n := &s.network
	id := n.freeSegment
	if id == 0 {
		id, n.segments = int32(len(n.segments)), append(n.segments, segment{})
	}
	n.freeSegment = n.segments[id].next
	n.segments[id] = segment{frame: f, bytes: int32(bytes), inNode: f.inNode}
	n.segments[id].lookAhead()
	prefetch.Of(&n.segments[n.freeSegment])
	s.events.add(event{at: at, subject: id, kind: segmentMoves})
}

// move takes a segment whose head has reached a link, or whose tail has arrived.
func (s *Simulation) move(id int32) {
	n := &s.network
	g := &n.segments[id]
	at := g.link()
	if at == noLink {
		g.next, n.freeSegment = n.freeSegment, id
		s.arrive(g.frame, int(g.bytes))
		return
	}
	l := &n.links[at]
	entering := s.machine.ThroughFirst && g.hop == 1 && at < n.nodeLinks
	switch {
	case entering && l.first != 0:
		n.segments[l.last].next, l.last = id, id
	case entering && l.busyUntil > s.events.now:
		l.first, l.last = id, id
		s.events.add(event{at: l.busyUntil, subject: at, kind: linkFrees})
	default:
		s.cross(id, l)
	}
}

// admit lets a segment enter by a link, unless traffic in transit has booked it again.
func (s *Simulation) admit(at int32) {
	l := &s.network.links[at]
	if l.busyUntil <= s.events.now {
		id := l.first
		l.first, s.network.segments[id].next = s.network.segments[id].next, 0
		s.cross(id, l)
	}
	if l.first != 0 {
		s.events.add(event{at: l.busyUntil, subject: at, kind: linkFrees})
	}
}

// cross books a link for a segment, after those that have booked it already.
func (s *Simulation) cross(id int32, l *link) {
	g := &s.network.segments[id]
	w := s.wireOf(g.link(), g.inNode)
	start, bytes := max(s.events.now, l.busyUntil), s.network.onWire(w, g.bytes)
	occupancy := machine.Time(bytes * w.perByte)
	if w.burst > 0 {
		l.fullAt = min(max(l.fullAt, start)+machine.Time(bytes*w.perToken), endOfTime+w.burst)
		start = max(start, l.fullAt-w.burst-occupancy)
	}
	l.busyUntil = min(start+occupancy, endOfTime+1)
	g.tail = max(g.tail, l.busyUntil) + w.latency
	next := start + w.latency
	g.hop++
	if g.lookAhead(); g.link() == noLink {
		next = g.tail
	}
	s.events.add(event{at: next, subject: id, kind: segmentMoves})
}
