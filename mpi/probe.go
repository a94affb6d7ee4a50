package mpi

import (
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/diag/hook"
	"github.com/navette-mpi/navette/internal/engine"
	"github.com/navette-mpi/navette/internal/object/comm"
)

// An Envelope describes a message that has not been received yet.
type Envelope struct {
	Source, Tag int
	Bytes       int
}

func envelopeOf(s engine.Status) Envelope { return Envelope{s.Source, s.Tag, s.Bytes} }

// Count returns the length of the message as a []T, or -1 if it is not one.
func (e Envelope) Count[T any]() int {
	t, err := datatype.Of[T]()
	if err != nil {
		return -1
	}
	s, err := unit(t.Size()).status(engine.Status{Bytes: e.Bytes}, nil)
	if err != nil {
		return -1
	}
	return s.Count
}

// Probe waits for a message that Recv would take, and leaves it there. Another
// goroutine may receive it first; [Comm.Mprobe] prevents that.
func (c *Comm) Probe(from, tag int) (e Envelope, err error) {
	if c.watched() {
		defer c.enterProbe("Probe", from, tag, &err).Leave()
		if err != nil {
			return e, c.failedWith("Probe", from, tag, err)
		}
	}
	s, err := c.comm.Probe(from, tag, nil)
	return envelopeOf(s), c.failedWith("Probe", from, tag, err)
}

// Iprobe is Probe without waiting.
func (c *Comm) Iprobe(from, tag int) (found bool, e Envelope, err error) {
	if c.watched() {
		defer c.enterProbe("Iprobe", from, tag, &err).Leave()
		if err != nil {
			return false, e, c.failedWith("Iprobe", from, tag, err)
		}
	}
	s, found, err := c.comm.Iprobe(from, tag, nil)
	return found, envelopeOf(s), c.failedWith("Iprobe", from, tag, err)
}

// A Message has been matched by Mprobe or Improbe. Receive it, once, with its own methods.
type Message struct {
	Envelope
	comm    *Comm
	message comm.Message
}

// Mprobe waits for a message that Recv would take, and takes it away from all other receives.
func (c *Comm) Mprobe(from, tag int) (m *Message, err error) {
	if c.watched() {
		defer c.enterProbe("Mprobe", from, tag, &err).Leave()
		if err != nil {
			return nil, c.failedWith("Mprobe", from, tag, err)
		}
	}
	m = &Message{comm: c}
	s, err := c.comm.Probe(from, tag, &m.message)
	if err != nil {
		return nil, c.failedWith("Mprobe", from, tag, err)
	}
	m.Envelope = envelopeOf(s)
	return m, nil
}

// Improbe is Mprobe without waiting. It returns nil if there is no message.
func (c *Comm) Improbe(from, tag int) (m *Message, err error) {
	if c.watched() {
		defer c.enterProbe("Improbe", from, tag, &err).Leave()
		if err != nil {
			return nil, c.failedWith("Improbe", from, tag, err)
		}
	}
	var taken comm.Message
	s, found, err := c.comm.Iprobe(from, tag, &taken)
	if !found {
		return nil, c.failedWith("Improbe", from, tag, err)
	}
	return &Message{envelopeOf(s), c, taken}, nil
}

// Recv stores the message in buf. It is the standard's Mrecv.
func (m *Message) Recv[T any](buf []T, layout ...Datatype[T]) (Status, error) {
	b, err := buffer(buf, layout)
	if m.comm.watched() {
		defer m.comm.enter("Mrecv", hook.Receive, b, m.Source, m.Tag, &err).Leave()
	}
	if err != nil {
		return Status{}, m.comm.failed("Mrecv", err)
	}
	return m.start(b, unitOf(b, layout), nil).wait()
}

// Irecv starts to store the message in buf. It is the standard's Imrecv.
func (m *Message) Irecv[T any](buf []T, layout ...Datatype[T]) Request {
	b, err := buffer(buf, layout)
	if m.comm.watched() {
		defer m.comm.enter("Imrecv", hook.Receive, b, m.Source, m.Tag, &err).Leave()
	}
	return m.start(b, unitOf(b, layout), err)
}

func (m *Message) start(b datatype.Buffer, u unit, err error) Request {
	if err == nil {
		err = b.CheckWritable()
	}
	r := m.comm.start("Mrecv", func(record *engine.Request) error {
		if err == nil {
			m.message.StartRecv(record, b)
		}
		return err
	})
	r.unit = u
	return r
}
