package engine

import (
	"github.com/navette-mpi/navette/internal/base/settings"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/engine/wire"
	"github.com/navette-mpi/navette/internal/transport"
)

// A buffer on a device works as any other that is not in one piece. This file only makes long ones fast.
//
// On one host, a CTS carries a key to the receiver's memory. A sender that can use it copies from device
// to device, and answers with an empty Data frame. Any other streams as usual, through a pipe.

// leastExported is the shortest message that is worth mapping another process's memory for.
const leastExported = 16 << 10

// exportTo returns the body of a CTS.
func (op *operation) exportTo(from *peer, sendID uint32) (key []byte) {
	if !op.Buffer.OnDevice() || op.size < leastExported || op.Combiner != nil || from.parts.sizeOf(sendID) > 0 {
		return nil
	}
	p := from.process
	if world := p.Map(); !world.Has(from.id) || world.HostOf(from.id) != world.HostOf(p.Self()) || !settings.DeviceIPC.Get(p.Settings()) {
		return nil
	}
	return op.Buffer.Export(op.size)
}

// push does a send with the key from its CTS, and reports whether it could.
func (op *operation) push(key []byte, recvID uint32) bool {
	if len(key) == 0 || !op.Buffer.Push(key, op.size) {
		return false
	}
	p, conn := op.rank.process, op.peer.connOf(&op.Transfer)
	h := wire.Header{Kind: wire.Data, RecvID: recvID, Size: int64(op.size)}
	conn.link.Send(h.Encode(&p.header), nil, false)
	p.urge(conn)
	op.emitPiece(op.size)
	op.Release(nil)
	return true
}

func (from *peer) handlePushed(h *wire.Header) error {
	if from.process.failure != nil {
		return nil
	}
	op := from.process.transfers.find(h.RecvID, from)
	if op == nil || op.stage != ctsSent || int64(op.size) != h.Size || !op.Buffer.OnDevice() || from.parts.restDue[op.id] != nil {
		return errNoSuchTransfer
	}
	op.beginStream()
	op.emitPiece(op.size)
	op.Landed(nil)
	return nil
}

// A piping is the pipe of a streamed body, which is a buffer's bytes from skip on.
type piping struct {
	pipe datatype.Pipe
	skip int
	op   *operation // nil for an active message
}

func (p *piping) move(packed []byte, offset int) {
	if p.pipe.Move(packed, p.skip+offset); p.op != nil {
		p.op.emitPiece(len(packed))
	}
}

func (op *operation) pipedSource(body transport.Source, skip int) transport.Source {
	return piping{op.Buffer.OpenPipe(op.size, false), skip, op}.from(body)
}

func (op *operation) pipedSink(body transport.Sink, skip int) transport.Sink {
	if op.Combiner != nil {
		return body
	}
	return piping{op.Buffer.OpenPipe(op.size, true), skip, op}.into(body)
}

func (s *stream) asSource() transport.Source { return piping{pipe: s.OpenPipe(s.size, false)}.from(s) }

func (s *stream) asSink() transport.Sink {
	return piping{pipe: s.OpenPipe(s.skip+s.size, true), skip: s.skip}.into(s)
}

func (p piping) from(body transport.Source) transport.Source {
	if p.pipe == nil {
		return body
	}
	return &pipedSource{body, p}
}

func (p piping) into(body transport.Sink) transport.Sink {
	if p.pipe == nil {
		return body
	}
	return &pipedSink{body, p}
}

type pipedSource struct {
	transport.Source
	piping
}

func (s *pipedSource) Pack(dst []byte, offset int) { s.move(dst, offset) }

func (s *pipedSource) Release(err error) {
	s.pipe.Close()
	s.Source.Release(err)
}

type pipedSink struct {
	transport.Sink
	piping
}

func (s *pipedSink) Unpack(src []byte, offset int) { s.move(src, offset) }

func (s *pipedSink) Landed(err error) {
	s.pipe.Close()
	s.Sink.Landed(err)
}
