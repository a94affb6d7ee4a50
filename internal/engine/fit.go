package engine

import (
	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/data/datatype/signature"
	"github.com/navette-mpi/navette/internal/engine/match"
)

// fit decides how much of a matched message a receive takes, and its outcome.
// It takes nothing of a message whose signature is wrong.
func (op *operation) fit(key match.Key, sent signature.Signature, size int) {
	if op.allocate != nil {
		op.Buffer = op.allocate(size)
	} else if op.Combiner != nil && op.Tag == AnyTag {
		var combined bool
		if op.Buffer, combined = op.Combiner.(Placer).Place(int(key.Tag), size); !combined {
			op.Combiner = nil
		}
	}
	op.size = size
	if room := op.Buffer.Size(); size > room || size < room && op.Mode >= Exact || !sent.Fits(op.Signature) {
		op.misfit(signature.Message{Signature: sent, Source: int(key.Source), Bytes: size}, int(key.Tag), room)
	}
	op.status = Status{Source: int(key.Source), Tag: int(key.Tag), Bytes: op.size}
}

func (op *operation) misfit(m signature.Message, tag, room int) {
	switch err := op.Signature.Check(m, op.Buffer, op.ranks()); {
	case err != nil:
		op.size, op.err = 0, err
	case op.Mode == NonEmpty && 0 < m.Bytes && m.Bytes < room:
	case op.Mode >= Exact && m.Bytes != room:
		op.size, op.err = min(m.Bytes, room), op.Signature.Inexact(m, op.Buffer.Type, room)
	case m.Bytes > room:
		has, holds := op.Signature.Amounts(op.Buffer.Type, m.Bytes, room)
		op.size, op.err = room, fault.New(fault.Truncate,
			"the message from rank %d with tag %d has %s but the buffer holds %s; use a larger buffer, or probe for the size first",
			m.Source, tag, has, holds)
	}
}
