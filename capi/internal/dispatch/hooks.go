package dispatch

import (
	"regexp"

	"github.com/navette-mpi/navette/capi/internal/abi"
	"github.com/navette-mpi/navette/capi/internal/bind"
	"github.com/navette-mpi/navette/capi/internal/cmem"
	"github.com/navette-mpi/navette/capi/internal/memcheck"
	"github.com/navette-mpi/navette/capi/internal/mpit"
	"github.com/navette-mpi/navette/capi/internal/self"
	"github.com/navette-mpi/navette/internal/base/source"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/diag/hook"
)

// A position is that of an argument, from 1; or 0 if the function has none such.
type position uint8

// A layout says where a function has the arguments that tools see.
type layout struct {
	kind                               hook.Kind
	comm, op, peer, tag, from, fromTag position
	element                            position   // the datatype of an atomic operation, which has no count
	buffers                            []position // of the counts of its buffers, the best first
}

func (at position) int(f *cmem.Frame) int {
	if at == 0 {
		return hook.None
	}
	return f.Int(int(at) - 1)
}

// runWatched runs a call in the sight of tools.
func runWatched(number int, f *cmem.Frame, caller uintptr) error {
	e, l := &entries[number], &layouts[number]
	if checkThread(e); l.kind == 0 {
		return e.run(f)
	}
	if err := self.Process.CheckNotInCallback(); err != nil {
		return err
	}
	call := hook.Call{
		Name: e.name, Kind: l.kind, PC: source.PC(caller), Rank: self.Rank,
		Peer: l.peer.int(f), Tag: l.tag.int(f), From: l.from.int(f), FromTag: l.fromTag.int(f),
	}
	if c := bind.Comms.Find(abi.Handle(l.comm.int(f))); c != nil {
		call.Comm = c.Comm
	} else if w := bind.Wins.Find(abi.Handle(l.comm.int(f))); w != nil {
		call.Comm = w.Comm()
	} else if file := bind.Files.Find(abi.Handle(l.comm.int(f))); file != nil {
		call.Comm = file.Comm()
	}
	var element abi.Handle
	call.Buffer, element = l.buffer(f)
	if op := bind.Ops.Find(abi.Handle(l.op.int(f))); op != nil {
		call.Op = op.On(element)
	}
	entered := hook.Enter(&call)
	err := e.run(f)
	entered.Leave()
	mpit.DeliverEvents()
	return err
}

// buffer returns the first good buffer of a call. In a reduction that is the
// receive buffer, or one with no address on a rank that receives nothing.
// In an access that fetches it is the result, since MPI_NO_OP ignores the origin.
func (l *layout) buffer(f *cmem.Frame) (datatype.Buffer, abi.Handle) {
	element, buffers := abi.Handle(l.element.int(f)), l.buffers
	if t := bind.Datatypes.Find(element); t != nil {
		return datatype.Buffer{Count: 1, Type: t.Type}, element
	}
	if l.kind == hook.OneSided && len(buffers) > 1 {
		buffers = buffers[1:]
	}
	for _, at := range buffers {
		s := bind.RawBufferAt(f, int(at)-2)
		if b, err := s.Buffer(); err == nil && s.At != abi.MPI_IN_PLACE {
			return b, s.Datatype
		}
		if t := bind.Datatypes.Find(s.Datatype); l.op != 0 && t != nil && s.Count >= 0 {
			return datatype.Buffer{Count: s.Count, Type: t.Type}, s.Datatype
		}
	}
	return datatype.Buffer{}, abi.MPI_DATATYPE_NULL
}

// showBuffers shows the buffers of a call on a window or a file.
func showBuffers(number int, f *cmem.Frame) {
	if l := &layouts[number]; l.kind == hook.OneSided || l.kind == hook.File {
		for i, at := range l.buffers {
			if b, err := bind.RawBufferAt(f, int(at)-2).Buffer(); err == nil {
				memcheck.Buffer(b, i > 0 || fillsFirstBuffer.MatchString(entries[number].name))
			}
		}
	}
}

var fillsFirstBuffer = regexp.MustCompile(`^MPI_(Get|Rget)(_c)?$|^MPI_File_i?read`)
