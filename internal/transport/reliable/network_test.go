package reliable

import (
	"bytes"
	"slices"
	"testing"
	"time"

	"github.com/navette-mpi/navette/internal/transport"
	"github.com/navette-mpi/navette/internal/transport/transporttest"
)

// message is a frame as sent or received, and the source or sink of its body.
type message struct {
	t            testing.TB
	header, body []byte
	scattered    bool
	stored       int
	ended        bool
}

func (m *message) Len() int { return len(m.body) }

func (m *message) Bytes() []byte {
	if m.scattered {
		return nil
	}
	return m.body
}

func (m *message) Pack(dst []byte, offset int) { copy(dst, m.body[offset:]) }

func (m *message) Unpack(src []byte, offset int) {
	if m.stored += len(src); m.stored > len(m.body) || offset%transport.Granule != 0 {
		m.t.Fatalf("Unpack at %d has stored %d bytes of %d", offset, m.stored, len(m.body))
	}
	copy(m.body[offset:], src)
}

// Release spoils the memory, and Landed lets go of it, to expose later use.
func (m *message) Release(err error) { m.end(err); clear(m.body) }
func (m *message) Landed(err error)  { m.end(err); m.body = bytes.Clone(m.body) }

func (m *message) end(err error) {
	if m.ended || err != nil {
		m.t.Fatalf("a body ended with %v; it had ended before: %t", err, m.ended)
	}
	m.ended = true
}

// end is a channel with a record of its traffic.
type end struct {
	*Channel
	t         testing.TB
	sent, got []*message
	sources   []*message
}

func (e *end) Deliver(header, body []byte) {
	e.got = append(e.got, &message{header: bytes.Clone(header), body: bytes.Clone(body), ended: true})
}

func (e *end) Land(header []byte, size int) transport.Sink {
	m := &message{t: e.t, header: bytes.Clone(header), body: make([]byte, size), scattered: len(e.got)%2 == 0}
	e.got = append(e.got, m)
	return m
}

func (e *end) Lost(error) {}

func (e *end) next(size int) (header, body []byte) {
	n := len(e.sent)
	m := &message{header: transporttest.Pattern(^n, 1+n%transport.MaxHeader), body: transporttest.Pattern(n, size)}
	e.sent = append(e.sent, m)
	return m.header, bytes.Clone(m.body)
}

func (e *end) stream(size int, scattered bool) {
	header, body := e.next(size)
	source := &message{t: e.t, body: body, scattered: scattered}
	e.sources = append(e.sources, source)
	e.Stream(header, source)
}

// A wire is a rail at each end, and the bytes on their way from each.
type wire struct {
	rails  [2]*Rail // nil once that end has seen the wire break
	flying [2][]byte
	cut    bool
}

// network joins two ends by wires, in virtual time.
type network struct {
	t     testing.TB
	now   time.Duration
	ends  [2]*end
	wires []*wire
}

func newNetwork(t testing.TB) *network {
	n := &network{t: t}
	for i := range n.ends {
		n.ends[i] = &end{t: t}
		n.ends[i].Channel = NewChannel(NewPool(func() time.Duration { return n.now }), func() transport.Receiver { return n.ends[i] })
	}
	return n
}

func (n *network) connect() *wire {
	w := &wire{rails: [2]*Rail{n.ends[0].AddRail(), n.ends[1].AddRail()}}
	n.wires = append(n.wires, w)
	return w
}

// write moves up to limit bytes from one end onto a wire. A cut wire swallows them.
func (n *network) write(w *wire, from, limit int) (count int) {
	rail := w.rails[from]
	if rail == nil {
		return 0
	}
	for _, part := range rail.Output(nil, true) {
		part = part[:min(len(part), limit-count)]
		if count += len(part); !w.cut {
			w.flying[from] = append(w.flying[from], part...)
		}
	}
	rail.Wrote(count)
	n.ends[from].Collect()
	return count
}

// read moves up to limit bytes off a wire to the far end.
func (n *network) read(w *wire, from, limit int) (count int) {
	rail := w.rails[1-from]
	for rail != nil && count < limit && len(w.flying[from]) > 0 {
		space := rail.Space()
		got := copy(space[:min(len(space), limit-count)], w.flying[from])
		if err := rail.Filled(got); err != nil || got == 0 {
			n.t.Fatalf("read %d bytes: %v", got, err)
		}
		w.flying[from] = w.flying[from][got:]
		count += got
	}
	n.ends[1-from].Collect()
	return count
}

// notice makes one end give up a wire. The other still reads what was on its way.
func (n *network) control(w *wire, side int) {
	if rail := w.rails[side]; rail != nil {
		w.cut, w.rails[side] = true, nil
		n.ends[side].RemoveRail(rail)
	}
	n.wires = slices.DeleteFunc(n.wires, func(w *wire) bool { return w.rails == [2]*Rail{} })
}

// settle runs until nothing moves.
func (n *network) settle() {
	for moved := 1; moved > 0; {
		moved = 0
		for _, w := range n.wires {
			for side := range 2 {
				moved += n.write(w, side, 1<<30) + n.read(w, side, 1<<30)
			}
		}
	}
}

// check demands that all has arrived, with no help from Drained.
func (n *network) check() {
	for side, from := range n.ends {
		got := n.ends[1-side].got
		if len(got) != len(from.sent) {
			n.t.Fatalf("%d frames of %d arrived", len(got), len(from.sent))
		}
		for i, want := range from.sent {
			if !got[i].ended || !bytes.Equal(got[i].header, want.header) || !bytes.Equal(got[i].body, want.body) {
				n.t.Fatalf("frame %d of %d bytes is wrong; ended: %t", i, len(want.body), got[i].ended)
			}
		}
		if i := slices.IndexFunc(from.sources, func(m *message) bool { return !m.ended }); i >= 0 {
			n.t.Fatalf("source %d was not released", i)
		}
	}
}
