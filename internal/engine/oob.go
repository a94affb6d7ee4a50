package engine

import (
	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/engine/wire"
	"github.com/navette-mpi/navette/internal/transport"
)

// Out-of-band (OOB) messages pass between the tools of two processes, over the links that
// carry the program's, and so under any launcher. They take no credit and match nothing.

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
	partial  map[*peer][]byte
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

func (p *Process) sendOOB(other *peer, topic Topic, data []byte) {
	if p.failure != nil || p.closing.released {
		return
	}
	for other.lost == nil && len(data) > 0 {
		piece := data[:min(len(data), transport.MinBody)]
		data = data[len(piece):]
		h := wire.Header{Kind: wire.OOB, Tag: int32(topic), Size: int64(len(data))}
		other.link.Send(h.Encode(&p.header), piece, false)
	}
}

func (from *peer) deliverOOB(h *wire.Header, piece []byte) error {
	n := &from.process.oob
	if h.Tag >= int32(topics) {
		return wire.ErrMalformed
	}
	data := append(n.partial[from], piece...)
	if h.Size > 0 {
		if n.partial == nil {
			n.partial = map[*peer][]byte{}
		}
		n.partial[from] = data
		return nil
	}
	delete(n.partial, from)
	if read := n.handlers[h.Tag]; read != nil {
		read(from.id, data)
		from.process.woke = true
	} else if len(n.early[h.Tag]) < keptOOB {
		n.early[h.Tag] = append(n.early[h.Tag], earlyOOB{from.id, data})
	}
	return nil
}
