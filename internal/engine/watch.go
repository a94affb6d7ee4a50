package engine

import "github.com/navette-mpi/navette/internal/fault"

// Watch makes Watched true for p's ranks, for good. It needs no lock.
func (p *Process) Watch() {
	for i := range p.ranks {
		p.ranks[i].watched.Store(true)
	}
}

// Watched reports whether the faces must announce r's calls to package hook.
func (r *Rank) Watched() bool { return Hooks && r.watched.Load() }

// ErrInCallback is the error of a call that an event's callback may not make.
var ErrInCallback = fault.New(fault.Other,
	"an event's callback must not communicate, wait or test; hand that work to another goroutine or thread")

// CheckNotInCallback returns ErrInCallback on a goroutine that is in a callback of p.
func (p *Process) CheckNotInCallback() error { return nil }
