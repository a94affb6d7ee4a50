package rma

import (
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/diag/check"
)

// showAccess shows the checker an access, unless it has been refused.
func (w *Window) showAccess(t *target, p *Place, effect check.Effect, origin datatype.Buffer, size int, watched bool, refusal *error) {
	if *refusal != nil {
		return
	}
	mode := check.Locked
	switch t.accessRight.Load() {
	case byFence:
		mode = check.Fenced
	case byPost:
		mode = check.Posted
	}
	w.audit.Issued(check.Access{Effect: effect, Mode: mode, Target: p.Rank, Disp: p.Disp, Layout: p.shape(), Size: size, Origin: origin, Request: watched})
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
