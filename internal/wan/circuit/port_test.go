package circuit

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"
)

// A hop is two ports, with the frames under way to each.
type hop struct {
	t       *testing.T
	ports   [2]*Port
	frames  [2][][]byte
	budget  *Budget
	streams []*stream
}

// A stream is written at port 0, and held at port 1 until it is read.
type stream struct {
	writer, reader *Segment
	written, read  int
	held           int
}

func (*stream) Opened()            {}
func (s *stream) Data(data []byte) { s.held += len(data) }
func (*stream) Writable()          {}
func (*stream) Closed(Reason)      {}

var zeros = make([]byte, MaxBody)

func (s *stream) fill() {
	for n := 1; n > 0; s.written += n {
		n = s.writer.Write(zeros)
	}
}

func (s *stream) take(n int) {
	s.held, s.read = s.held-n, s.read+n
	s.reader.Consumed(n)
}

func newHop(t *testing.T, budget int) *hop {
	h := &hop{t: t, budget: NewBudget(budget)}
	for i := range h.ports {
		h.ports[i] = NewPort(PortConfig{
			Send:    func(header, body []byte) { h.frames[1-i] = append(h.frames[1-i], slices.Concat(header, body)) },
			MaxBody: MaxBody, Odd: i == 1, Budget: h.budget, MaxWindow: budget / 2,
			Accept: func(segment *Segment, _ []byte) {
				s := h.streams[len(h.streams)-1]
				s.reader, segment.Handler = segment, s
			},
		})
	}
	return h
}

func (h *hop) open() *stream {
	s := new(stream)
	h.streams = append(h.streams, s)
	s.writer = h.ports[0].Open(nil, s)
	h.deliver(1, len(h.frames[1]))
	return s
}

func (h *hop) deliver(to, count int) {
	frames := h.frames[to][:count]
	h.frames[to] = h.frames[to][count:]
	for _, frame := range frames {
		if err := h.ports[to].Handle(frame[:HeaderSize], frame[HeaderSize:]); err != nil {
			h.t.Fatal(err)
		}
	}
}

// roundTrip returns what a stream moves in one, if its reader takes all.
func (h *hop) roundTrip(s *stream) int {
	s.fill()
	h.deliver(1, len(h.frames[1]))
	moved := s.held
	s.take(moved)
	h.deliver(0, len(h.frames[0]))
	return moved
}

func TestAWindowReachesItsLimitInThreeRoundTrips(t *testing.T) {
	h := newHop(t, 32<<20)
	s := h.open()
	var moved []int
	for range 4 {
		moved = append(moved, h.roundTrip(s))
	}
	if want := []int{64 << 10, 512 << 10, 4 << 20}; !slices.Equal(moved[:3], want) || moved[3] < 15<<20 || moved[3] > 16<<20 {
		t.Errorf("moved %d", moved)
	}
}

func TestASlowReadersWindowDoesNotGrow(t *testing.T) {
	h := newHop(t, 32<<20)
	s := h.open()
	for range 50 {
		s.fill()
		h.deliver(1, len(h.frames[1]))
		s.take(s.held / 2)
		h.deliver(0, len(h.frames[0]))
	}
	if s.reader.size != baseWindow || s.read < 1<<20 {
		t.Errorf("the window is %d after %d bytes", s.reader.size, s.read)
	}
}

func TestIdleStreamsYieldTheirWindows(t *testing.T) {
	const budget = 2 << 20
	h := newHop(t, budget)
	for i := range 12 {
		s, moved := h.open(), 0
		for range 10 {
			moved = h.roundTrip(s)
		}
		if moved < budget/3 {
			t.Errorf("after %d others have fallen idle, a stream moves %d bytes a round trip", i, moved)
		}
	}
}

func TestWindowsKeepToTheBudget(t *testing.T) {
	const budget, count = 1 << 20, 5
	for seed := range uint64(10) {
		h, random := newHop(t, budget), rand.New(rand.NewPCG(seed, 0))
		for range count {
			h.open()
		}
		for range 600 {
			i, to := random.IntN(count), random.IntN(2)
			switch s := h.streams[i]; random.IntN(20) / 4 {
			case 0:
				s.fill()
			case 1:
				s.take(random.IntN(s.held + 1))
			case 2:
				s.take(s.held)
			default:
				h.deliver(to, random.IntN(len(h.frames[to])+1))
			}
			promised := 0
			for _, s := range h.streams {
				promised += s.written - s.read + s.writer.Credit()
			}
			if promised > budget+count*baseWindow {
				t.Fatalf("seed %d: %d bytes are promised", seed, promised)
			}
		}
		for _, s := range h.streams {
			if h.roundTrip(s); h.roundTrip(s) == 0 {
				t.Errorf("seed %d: a stream is stuck", seed)
			}
		}
		for _, s := range h.streams {
			s.fill()
			s.writer.Close(Reason{})
			h.deliver(1, len(h.frames[1]))
			s.take(s.held)
		}
		if h.budget.free != budget || len(h.budget.holders) > 0 {
			t.Errorf("seed %d: %d bytes of the budget have come back, and %d streams hold some", seed, h.budget.free, len(h.budget.holders))
		}
	}
}

func TestDataBeyondTheCreditIsAnError(t *testing.T) {
	h := newHop(t, 0)
	h.open().fill()
	again := h.frames[1][0]
	h.deliver(1, 1)
	if h.ports[1].Handle(again[:HeaderSize], again[HeaderSize:]) == nil {
		t.Error("it was taken")
	}
}

// FuzzHandle takes frames with a length byte before each.
func FuzzHandle(f *testing.F) {
	for what := range kindHello + 1 {
		f.Add([]byte{9, byte(kindWant), 2, 0, 0, 0, 0, 0, 0, 0, 11, byte(what), 2, 0, 0, 0, 1, 1, 0, 0, 'h', 'i'})
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		const budget = 1 << 20
		h := newHop(t, budget)
		h.open()
		for len(data) > 0 && int(data[0]) < len(data) {
			frame := data[1 : 1+int(data[0])]
			data = data[1+len(frame):]
			cut := min(HeaderSize, len(frame))
			if h.ports[1].Handle(frame[:cut], frame[cut:]) != nil {
				break
			}
		}
		if h.budget.free < 0 || h.budget.free > budget {
			t.Errorf("%d bytes of the budget are free", h.budget.free)
		}
	})
}

func FuzzParseRequest(f *testing.F) {
	f.Add(Request{From: 5, To: 1 << 30, Gateway: 2, Links: []int{0, 65534}}.Encode())
	f.Fuzz(func(t *testing.T, data []byte) {
		if request, err := ParseRequest(data); err == nil && !bytes.Equal(request.Encode(), data) {
			t.Errorf("%x became %+v", data, request)
		}
	})
}
