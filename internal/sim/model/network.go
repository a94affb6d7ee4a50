package model

import (
	"github.com/navette-mpi/navette/internal/sim/machine"
)

// A frame crosses the network in segments of whole packets. A segment cuts
// through: its head goes on to the next link while its tail is still behind. A
// link carries one segment at a time, and others queue for it without limit. A
// frame has a window of segments under way, which keeps queues short and gives
// frames that share a link about equal parts of it.

// segmentBytes is the grain of contention.
const segmentBytes = 4 << 10

type segment struct {
	frame *frame
	tail  machine.Time // when its last byte has come as far as its head
	hop   int32        // the next link, as an index of the route
	bytes int32        // of payload
	next  int32        // in a link's queue or the free list; 0 for none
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

	prefetched machine.Time // means nothing, but keeps the loads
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
	from, to := s.machine.NodeOf(int(f.from.number)), s.machine.NodeOf(int(f.to.number))
	own := func(node int) int32 { return s.network.nodeLinks + int32(linksPerNode*node) }
	if f.inNode = from == to; !f.inNode {
		f.route = append(s.machine.Route(append(f.route[:0], own(from)+leavingLink), from, to), own(to)+enteringLink)
	} else if f.route = append(f.route[:0], own(from)+memoryLink); s.machine.CoreBandwidth > 0 {
		f.route = append(f.route, s.network.rankLinks+f.to.number)
	}
}

func (s *Simulation) wireOf(f *frame, hop int32) *wire {
	switch n, id := &s.network, f.route[hop]; {
	case id >= n.rankLinks:
		return &n.core
	case f.inNode:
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
	for hop := range int32(len(f.route)) {
		w := s.wireOf(f, hop)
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
	n.segments[id] = segment{frame: f, bytes: int32(bytes)}
	s.events.add(event{at, id, segmentMoves})
}

// prefetch reads what some events will need. On a large machine each step of an event misses the
// cache, and in these short loops the misses of different events overlap.
func (s *Simulation) prefetch(events []event) {
	var segments [batchSize]*segment
	n, count, sum := &s.network, 0, machine.Time(0)
	for _, e := range events {
		id := e.subject
		if e.kind == linkFrees {
			id = n.links[id].first
		}
		if e.kind != rankResumes {
			segments[count] = &n.segments[id]
			count, sum = count+1, sum+n.segments[id].tail
		}
	}
	for _, g := range segments[:count] {
		sum += machine.Time(len(g.frame.route) + g.frame.arrived + int(g.frame.shortRoute[len(g.frame.shortRoute)-1]))
	}
	for _, g := range segments[:count] {
		if f := g.frame; int(g.hop) < len(f.route) {
			sum += n.links[f.route[g.hop]].busyUntil
		} else {
			sum += f.to.clock + f.from.clock + machine.Time(f.data[0])
		}
	}
	n.prefetched = sum
}

// move takes a segment whose head has reached a link, or whose tail has arrived.
func (s *Simulation) move(id int32) {
	n := &s.network
	g := &n.segments[id]
	f := g.frame
	if int(g.hop) == len(f.route) {
		g.next, n.freeSegment = n.freeSegment, id
		s.arrive(f, int(g.bytes))
		return
	}
	at := f.route[g.hop]
	l := &n.links[at]
	entering := s.machine.ThroughFirst && g.hop == 1 && at < n.nodeLinks
	switch {
	case entering && l.first != 0:
		n.segments[l.last].next, l.last = id, id
	case entering && l.busyUntil > s.events.now:
		l.first, l.last = id, id
		s.events.add(event{l.busyUntil, at, linkFrees})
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
		s.events.add(event{l.busyUntil, at, linkFrees})
	}
}

// cross books a link for a segment, after those that have booked it already.
func (s *Simulation) cross(id int32, l *link) {
	g := &s.network.segments[id]
	w := s.wireOf(g.frame, g.hop)
	start, bytes := max(s.events.now, l.busyUntil), s.network.onWire(w, g.bytes)
	occupancy := machine.Time(bytes * w.perByte)
	if w.burst > 0 {
		l.fullAt = min(max(l.fullAt, start)+machine.Time(bytes*w.perToken), endOfTime+w.burst)
		start = max(start, l.fullAt-w.burst-occupancy)
	}
	l.busyUntil = min(start+occupancy, endOfTime+1)
	g.tail = max(g.tail, l.busyUntil) + w.latency
	next := start + w.latency
	if g.hop++; int(g.hop) == len(g.frame.route) {
		next = g.tail
	}
	s.events.add(event{next, id, segmentMoves})
}
