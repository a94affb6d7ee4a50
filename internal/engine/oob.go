package engine

import (
	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/engine/wire"
)

// An out-of-band (OOB) message is an active message to a tool of another process, not to
// a rank. It takes the program's links, and so works under any launcher. It has no reply,
// may come before its handler does, and does not end a quiescence.

// A Topic says which tool an OOB message is for.
type Topic uint8

// The topics.
const (
	MonitorTopic Topic = iota
	CheckTopic
	recoveryTopic
	exemptTopic
	topics
)

// An OOBHandler keeps the messages it is given. It runs under the engine's lock and must not call it.
type OOBHandler func(from placement.Process, data []byte)

type oobState struct {
	handlers [topics]OOBHandler
	early    [topics][]earlyOOB
}

type earlyOOB struct {
	from placement.Process
	data []byte
}

// keptOOB bounds the messages that wait for a reader, who may never come.
const keptOOB = 1 << 12

// HandleOOB passes a topic's messages to read, beginning with those that have come already.
func (p *Process) HandleOOB(topic Topic, read OOBHandler) {
	p.lock()
	defer p.unlock()
	for _, n := range p.oob.early[topic] {
		read(n.from, n.data)
	}
	p.oob.handlers[topic], p.oob.early[topic] = read, nil
}

// SendOOB sends a message to another process. It is dropped if either has failed or closed.
func (p *Process) SendOOB(to placement.Process, topic Topic, data []byte) {
	p.lock()
	defer p.unlock()
	p.sendOOB(p.peer(to), topic, data)
}

func (p *Process) sendOOB(to *peer, topic Topic, data []byte) {
	if p.failure == nil && !p.closing.released && to.lost == nil && len(data) > 0 {
		to.sendFragments(wire.AMHeader{Word: uint64(topic)}, wire.OOB, data, false)
		p.urge(&to.Conn)
		p.insist()
	}
}

func (from *peer) deliverOOB(topic uint64, data []byte) error {
	switch oob := &from.process.oob; {
	case topic >= uint64(topics):
		return wire.ErrMalformed
	case oob.handlers[topic] != nil:
		oob.handlers[topic](from.id, data)
		from.process.woke = true
	case len(oob.early[topic]) < keptOOB:
		oob.early[topic] = append(oob.early[topic], earlyOOB{from.id, data})
	}
	return nil
}
