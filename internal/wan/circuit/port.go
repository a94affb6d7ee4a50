package circuit

import (
	"encoding/binary"
	"maps"
	"slices"
)

// PortConfig describes one end of a hop.
type PortConfig struct {
	// Send takes a frame. Both slices are the port's again on return.
	Send    func(header, body []byte)
	MaxBody int // that Send takes

	// Accept is given each segment that the other end opens. It must set its Handler or close it.
	Accept func(segment *Segment, request []byte)

	Odd       bool // true at one end only, so that both can number segments
	Budget    *Budget
	MaxWindow int
}

// A Port is one end of a hop. It is not safe for concurrent use.
type Port struct {
	config   PortConfig
	segments map[uint32]*Segment
	last     uint32 // the number of the newest segment opened here
	header   [HeaderSize]byte
}

// A Handler is told what happens to a segment. It may call any method of any port.
type Handler interface {
	// Opened says that the far member has accepted the circuit.
	Opened()

	// Data brings the next bytes, for which Segment.Consumed is due in time.
	// The slice is valid during the call only.
	Data([]byte)

	// Writable says that the segment has more credit.
	Writable()

	// Closed says that the other end has closed the segment, or that the port is gone.
	Closed(Reason)
}

// NewPort returns a port without segments.
func NewPort(config PortConfig) *Port {
	config.MaxBody = min(config.MaxBody, MaxBody)
	p := &Port{config: config, segments: map[uint32]*Segment{}}
	if config.Odd {
		p.last = 1
	}
	return p
}

// Open starts a segment.
func (p *Port) Open(request []byte, handler Handler) *Segment {
	for p.last += 2; p.segments[p.last] != nil; {
		p.last += 2
	}
	s := p.add(p.last)
	s.Handler = handler
	s.send(kindOpen, 0, request)
	return s
}

func (p *Port) add(number uint32) *Segment {
	s := &Segment{port: p, number: number, credit: baseWindow, window: window{size: baseWindow, lent: baseWindow}}
	p.segments[number] = s
	return s
}

// Handle takes a frame from the other end. After an error the port can only be abandoned.
func (p *Port) Handle(header, body []byte) error {
	if len(header) != HeaderSize {
		return malformed("a header of %d bytes", len(header))
	}
	what, number, value := kind(header[0]), binary.LittleEndian.Uint32(header[1:]), binary.LittleEndian.Uint32(header[5:])
	s := p.segments[number]
	if what != kindOpen {
		if s == nil {
			return nil // it was closed here while the frame was under way
		}
		return s.handle(what, value, body)
	}
	if s != nil || number%2 == p.last%2 {
		return malformed("a request for segment %d, which is not free for it", number)
	}
	p.config.Accept(p.add(number), body)
	return nil
}

// Abandon ends every segment, without a word to the other end, for the reason given for each.
func (p *Port) Abandon(reason func(Handler) Reason) {
	p.config.Send = func(_, _ []byte) {}
	for _, number := range slices.Sorted(maps.Keys(p.segments)) {
		if s := p.segments[number]; s != nil {
			s.end()
			s.Handler.Closed(reason(s.Handler))
		}
	}
}

// A Segment is one end of a circuit's passage over one hop.
type Segment struct {
	Handler Handler

	port   *Port
	number uint32
	closed bool

	credit int  // bytes that may be sent
	asked  bool // for more
	window
}

func (s *Segment) send(what kind, value uint32, body []byte) {
	if s.closed {
		return
	}
	header := s.port.header[:]
	header[0] = byte(what)
	binary.LittleEndian.PutUint32(header[1:], s.number)
	binary.LittleEndian.PutUint32(header[5:], value)
	s.port.config.Send(header, body)
}

// Confirm tells the opener that the far member has accepted.
func (s *Segment) Confirm() { s.send(kindOpened, 0, nil) }

// Credit returns how many bytes may be written now.
func (s *Segment) Credit() int { return s.credit }

// Write sends one frame with as much of data as it may, and returns how much.
// After 0 the handler is told when there is credit again.
func (s *Segment) Write(data []byte) int {
	n := min(len(data), s.credit, s.port.config.MaxBody)
	if n > 0 {
		s.credit -= n
		s.send(kindData, 0, data[:n])
	} else if !s.asked {
		s.asked = true
		s.send(kindWant, 0, nil)
	}
	return n
}

// Close ends the segment, behind what was written. Its handler is told nothing more.
func (s *Segment) Close(reason Reason) {
	value, body := reason.encode()
	s.send(kindClose, value, body)
	s.end()
}

func (s *Segment) end() {
	if !s.closed {
		s.closed, s.credit = true, 0
		delete(s.port.segments, s.number)
		s.release()
	}
}

func (s *Segment) handle(what kind, value uint32, body []byte) error {
	switch what {
	case kindOpened:
		s.Handler.Opened()
	case kindData:
		if len(body) == 0 || len(body) > s.lent {
			return malformed("%d bytes with credit for %d", len(body), s.lent)
		}
		s.lent -= len(body)
		s.held += len(body)
		s.active = true
		s.Handler.Data(body)
	case kindCredit:
		if uint64(s.credit)+uint64(value) > maxWindow {
			return malformed("credit for %d bytes", value)
		}
		s.credit, s.asked = s.credit+int(value), false
		s.Handler.Writable()
	case kindWant:
		s.wanted = true
		s.settle()
	case kindReclaim:
		spare := max(s.credit-baseWindow, 0)
		s.credit -= spare
		s.send(kindReturn, uint32(spare), nil)
	case kindReturn:
		return s.takeBack(value)
	case kindClose:
		reason, err := parseReason(value, body)
		if err != nil {
			return err
		}
		s.end()
		s.Handler.Closed(reason)
	default:
		return malformed("a frame of kind %d", what)
	}
	return nil
}
