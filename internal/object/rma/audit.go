package rma

import (
	"slices"

	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/diag/check"
	"github.com/navette-mpi/navette/internal/engine"
)

// showAccess shows the checker an access, unless it has been refused. One that is watched
// gets a request of its own, so that the checker can tell the program's wait from the library's.
func (w *Window) showAccess(t *target, p *Place, effect check.Effect, sources []datatype.Buffer, size int, watched bool, request **engine.Request, refusal *error) {
	if *refusal != nil {
		return
	}
	a := check.Access{Effect: effect, Mode: check.Locked, Target: p.Rank, Disp: p.Disp, Layout: p.shape(), Size: size, Sources: sources}
	right := t.accessRight.Load()
	switch right {
	case byFence:
		a.Mode = check.Fenced
	case byPost:
		a.Mode = check.Posted
	}
	if t.remote != nil {
		o := command{opcode: opGet, accessRight: right, disp: p.Disp, count: p.Count}
		if w.flavor == Dynamic { // the origin has checked any other's bounds
			o.layout = p.Type.AppendPortable(nil, w.element)
		}
		a.Command = o.append(nil)
	}
	if watched {
		if a.Request = new(engine.Request); *request != nil {
			w.engine.Follow(a.Request, *request)
		}
		*request = a.Request
	}
	w.audit.Issued(a)
}

// refuses reports whether the access that showAccess has put in a command is outside the epoch or the memory.
func (s *server) refuses(origin int, head []byte) bool {
	w := s.window
	var o command
	if w.checkRank(origin) != nil || o.parse(head) != nil || !s.allows(s.originState(origin), o.accessRight) {
		return true
	}
	if len(o.layout) == 0 {
		return false
	}
	layout, err := datatype.ParsePortable(o.layout, w.element)
	if err == nil {
		_, err = w.own.locate(&Place{w.comm.Rank(), o.disp, o.count, layout})
	}
	return err != nil
}

// sources returns the buffers that an accumulation only reads.
func (a *accumulation) sources() []datatype.Buffer {
	return slices.DeleteFunc([]datatype.Buffer{a.origin, a.compare}, func(b datatype.Buffer) bool { return b.Size() == 0 || datatype.Overlap(b, a.result) })
}

func (a *accumulation) effect() check.Effect {
	effect := check.Atomic
	if a.fetch {
		effect |= check.Reads
	}
	if a.operator != noOp {
		effect |= check.Writes
	}
	return effect
}
