package model

import (
	"math"

	"github.com/navette-mpi/navette/internal/sim/machine"
	"github.com/navette-mpi/navette/internal/transport"
)

// A frame is on its way. The frames of one pair of ranks share a route and pass
// each link in order, so they begin to arrive in the order they were sent.
type frame struct {
	from, to int32
	inNode   bool
	route    []int32
	header   []byte
	body     []byte // unless it is streamed

	source            transport.Source
	sink              transport.Sink
	launched, arrived int // bytes of source

	// Most routes and frames are short. Keeping them here saves cache misses.
	shortRoute [10]int32
	shortData  [64]byte
	longData   []byte
}

// Path describes the way between neighbouring nodes. Its bandwidth is endless, so that the model alone sets the eager limit.
func (s *Simulation) Path() transport.Path {
	m := s.machine
	latency := m.SendOverhead + 2*m.Injection.Latency + m.Link.Latency + m.ReceiveOverhead
	return transport.Path{Name: "model", Latency: duration(latency), Bandwidth: math.Inf(1), MaxBody: m.EagerLimit}
}

// Send is transport.Link.Send between two ranks. The frame is one segment.
func (s *Simulation) Send(from, to int, header, body []byte) {
	f := s.newFrame(from, to, header)
	if len(body) <= cap(f.header)-len(header) {
		f.body = append(f.header[len(header):], body...)
	} else {
		f.longData = append(f.longData[:0], body...)
		f.body = f.longData
	}
	s.launch(f, len(header)+len(body), s.ranks[from].clock)
	s.chargeCopy(f, &s.ranks[from], len(body), s.machine.SendBandwidth)
}

// Stream is transport.Link.Stream between two ranks. The body is copied, and
// released, when its last byte arrives.
func (s *Simulation) Stream(from, to int, header []byte, body transport.Source) {
	f := s.newFrame(from, to, header)
	f.source = body
	for window := s.window(f); window > 0 && f.launched < body.Len(); window-- {
		s.launchMore(f, s.ranks[from].clock)
	}
}

func (s *Simulation) newFrame(from, to int, header []byte) (f *frame) {
	if free := s.network.freeFrames; len(free) > 0 {
		f, s.network.freeFrames = free[len(free)-1], free[:len(free)-1]
	} else {
		f = new(frame)
		f.route, f.header = f.shortRoute[:], f.shortData[:]
	}
	f.from, f.to, f.header = int32(from), int32(to), append(f.header[:0], header...)
	sender := &s.ranks[from]
	sender.clock = max(sender.clock, s.events.now) + s.machine.SendOverhead
	if s.route(f); !f.inNode {
		sender.clock += s.machine.InjectionSendOverhead
	}
	s.steps++
	return f
}

func (s *Simulation) launchMore(f *frame, at machine.Time) {
	bytes := min(f.source.Len()-f.launched, int(s.network.segmentSize))
	if f.launched += bytes; s.machine.SendBandwidth > 0 && !f.inNode {
		at = max(at, s.ranks[f.from].clock)
	}
	s.launch(f, bytes, at)
	s.chargeCopy(f, &s.ranks[f.from], bytes, s.machine.SendBandwidth)
}

// chargeCopy has a core move bytes to or from the network, while the first are already on their way.
func (s *Simulation) chargeCopy(f *frame, r *rank, bytes int, bandwidth float64) {
	if bandwidth == 0 || f.inNode {
		return
	}
	if took := machine.Time(float64(bytes) * float64(machine.Second) / bandwidth); r.computing {
		r.owed = min(r.owed+took, endOfTime)
	} else {
		r.clock = min(max(r.clock, s.events.now)+took, endOfTime+1)
	}
}

func (s *Simulation) receiver(f *frame) transport.Receiver {
	return s.host.Receiver(int(f.from), int(f.to), f.header)
}

// arrive takes a segment at its receiver.
func (s *Simulation) arrive(f *frame, bytes int) {
	s.act(&s.ranks[f.to])
	if s.chargeCopy(f, &s.ranks[f.to], bytes, s.machine.ReceiveBandwidth); f.source == nil {
		s.chargeReceiver(f)
		s.receiver(f).Deliver(f.header, f.body)
	} else if whole := s.arrivePart(f, bytes); !whole {
		return
	}
	s.network.freeFrames = append(s.network.freeFrames, f)
	s.host.Settle()
}

func (s *Simulation) chargeReceiver(f *frame) {
	if s.ranks[f.to].clock += s.machine.ReceiveOverhead; !f.inNode {
		s.ranks[f.to].clock += s.machine.InjectionReceiveOverhead
	}
}

func (s *Simulation) arrivePart(f *frame, bytes int) (whole bool) {
	source := f.source
	if f.arrived == 0 {
		f.sink = s.receiver(f).Land(f.header, source.Len())
	}
	if f.launched < source.Len() {
		s.launchMore(f, s.events.now)
	}
	if f.arrived += bytes; f.arrived < source.Len() {
		return false
	}
	s.chargeReceiver(f)
	if f.sink != nil {
		s.copyBody(f)
		f.sink.Landed(nil)
		s.host.Settle()
	}
	s.act(&s.ranks[f.from])
	source.Release(nil)
	f.source, f.sink, f.launched, f.arrived = nil, nil, 0, 0
	return true
}

func (s *Simulation) copyBody(f *frame) {
	body := f.source.Bytes()
	if body == nil {
		body = make([]byte, f.source.Len())
		s.act(&s.ranks[f.from])
		f.source.Pack(body, 0)
		s.act(&s.ranks[f.to])
	}
	if into := f.sink.Bytes(); into != nil {
		copy(into, body)
	} else {
		f.sink.Unpack(body, 0)
	}
}
