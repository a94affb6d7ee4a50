package comm

import (
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/engine"
)

// A Message is what a matched probe has taken. It stays good if its communicator is freed.
type Message struct {
	comm   *Comm          `c:"shared"`
	status engine.Status  `c:"shared"`
	claim  engine.Message `c:"shared"`
}

func (m *Message) claimOrNil() *engine.Message {
	if m == nil {
		return nil
	}
	return &m.claim
}

func (m *Message) found(c *Comm, s engine.Status) {
	if m != nil {
		m.comm, m.status = c, s
	}
}

// Probe waits for a message and describes it. With taken not nil, it is a
// matched probe, which puts the message there.
func (c *Comm) Probe(from, tag int, taken *Message) (engine.Status, error) {
	var t engine.Transfer
	s := ProcNullStatus
	ok, err := c.incoming(&t, &Side{Peer: from, Tag: tag})
	if ok {
		s, err = c.engine.Probe(&t, taken.claimOrNil())
	}
	taken.found(c, s)
	return s, err
}

// Iprobe is Probe without waiting.
func (c *Comm) Iprobe(from, tag int, taken *Message) (s engine.Status, found bool, err error) {
	var t engine.Transfer
	ok, err := c.incoming(&t, &Side{Peer: from, Tag: tag})
	if ok {
		s, found, err = c.engine.Iprobe(&t, taken.claimOrNil())
	} else {
		s, found = ProcNullStatus, err == nil
	}
	taken.found(c, s)
	return s, found, err
}

// StartRecv starts to receive m, which can be done once.
func (m *Message) StartRecv(request *engine.Request, buf datatype.Buffer) {
	if m.status.Source == engine.ProcNull {
		request.Resolve(ProcNullStatus, nil)
		return
	}
	c := m.comm
	t := engine.Transfer{
		Buffer: buf, Context: c.context, Peer: c.peers.Endpoint(m.status.Source), Source: m.status.Source, Tag: m.status.Tag, Scope: &c.scope,
		Signature: c.signatureOf(buf.Type),
	}
	c.engine.StartRecvMessage(request, &t, &m.claim)
}
