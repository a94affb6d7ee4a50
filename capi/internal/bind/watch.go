package bind

import (
	"regexp"

	"github.com/navette-mpi/navette/internal/base/source"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/diag/hook"
)

// A position is that of an argument, from 1; or 0 if the function has none such.
type position uint8

// An outline says where a function has the arguments that tools see.
type outline struct {
	kind                               hook.Kind
	comm, op, peer, tag, from, fromTag position
	spans                              []position // of the counts of its buffers, the best first
}

func (at position) int(f *Frame) int {
	if at == 0 {
		return hook.None
	}
	return f.int(int(at) - 1)
}

// runWatched runs a call in the sight of tools.
func runWatched(number int, f *Frame, caller uintptr) error {
	e, o := &entries[number], &outlines[number]
	if o.kind == 0 {
		return e.run(f)
	}
	if err := process.CheckNotInCallback(); err != nil {
		return err
	}
	call := hook.Call{
		Name: e.name, Kind: o.kind, PC: source.PC(caller), Rank: ownRank,
		Peer: o.peer.int(f), Tag: o.tag.int(f), From: o.from.int(f), FromTag: o.fromTag.int(f),
	}
	if c := communicators.find(handle(o.comm.int(f))); c != nil {
		call.Comm = c.Comm
	} else if w := windows.find(handle(o.comm.int(f))); w != nil {
		call.Comm = w.Comm()
	} else if file := files.find(handle(o.comm.int(f))); file != nil {
		call.Comm = file.Comm()
	}
	var element handle
	call.Buffer, element = o.buffer(f)
	if op := operators.find(handle(o.op.int(f))); op != nil {
		call.Op = op.on(element)
	}
	entered := hook.Enter(&call)
	err := e.run(f)
	entered.Leave()
	DeliverEvents()
	return err
}

// buffer returns the first good buffer of a call. In a reduction that is the
// receive buffer, or one with no address on a rank that receives nothing.
func (o *outline) buffer(f *Frame) (datatype.Buffer, handle) {
	for _, at := range o.spans {
		s := spanAt(f, int(at)-2)
		if b, err := s.buffer(); err == nil && s.at != MPI_IN_PLACE {
			return b, s.datatype
		}
		if t := datatypes.find(s.datatype); o.op != 0 && t != nil && s.count >= 0 {
			return datatype.Buffer{Count: s.count, Type: t.Type}, s.datatype
		}
	}
	return datatype.Buffer{}, MPI_DATATYPE_NULL
}

// showSpans shows the buffers of a call on a window or a file.
func showSpans(number int, f *Frame) {
	if o := &outlines[number]; o.kind == hook.OneSided || o.kind == hook.File {
		for i, at := range o.spans {
			if b, err := spanAt(f, int(at)-2).buffer(); err == nil {
				showWhole(b, i > 0 || fillsFirstSpan.MatchString(entries[number].name))
			}
		}
	}
}

var fillsFirstSpan = regexp.MustCompile(`^MPI_(Get|Rget)(_c)?$|^MPI_File_i?read`)
