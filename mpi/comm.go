package mpi

import (
	"context"

	"github.com/navette-mpi/navette/internal/engine"
	"github.com/navette-mpi/navette/internal/object/comm"
	"github.com/navette-mpi/navette/internal/object/dynamic"
)

// Special ranks and tags.
const (
	AnySource = engine.AnySource // a receive takes a message from any rank
	AnyTag    = engine.AnyTag    // a receive takes a message with any tag
	ProcNull  = engine.ProcNull  // nobody: a send to it or a receive from it does nothing
	MaxTag    = engine.MaxTag    // tags go from 0 to MaxTag
)

// A Comm is a communicator: a group of ranks, and a space of messages that no
// other communicator sees.
type Comm struct {
	comm    *comm.Comm
	bounded bool // it has a context that can end
}

func init() {
	comm.Wrap = func(c *comm.Comm) any { return wrap(c) }
	comm.Unwrap = func(c any) (*comm.Comm, context.Context) { return c.(*Comm).comm.Origin(), c.(*Comm).comm.Until() }
}

// wrap returns nil for nil.
func wrap(c *comm.Comm) *Comm {
	if c == nil {
		return nil
	}
	return &Comm{c, c.Until().Done() != nil}
}

// child wraps a communicator that was made from c, and gives it c's context.
func (c *Comm) child(made *comm.Comm) *Comm { return wrap(made.WithContext(c.comm.Until())) }

func (c *Comm) process() *engine.Process { return c.comm.Engine().Process() }

// Rank returns the caller's rank, from 0 to Size()-1.
func (c *Comm) Rank() int { return c.comm.Rank() }

// Size returns the number of ranks.
func (c *Comm) Size() int { return c.comm.Size() }

// WithContext returns the same communicator, with ctx in place of any context that c
// has. Requests, communicators, windows and files that come from it inherit ctx.
//
// When ctx ends, whatever waits for another rank returns ctx's error and has done
// with its buffers. A send or receive, blocking or not, is withdrawn, unless it has
// matched: then it goes on to its end. An interrupted collective may leave the ranks
// out of step, so all later collectives of the communicator fail, with any context.
// Give ctx to a [Comm.Dup] if some must follow.
//
// Agree and Shrink are never interrupted, since all survivors must get one outcome.
func (c *Comm) WithContext(ctx context.Context) *Comm { return wrap(c.comm.WithContext(ctx)) }

// Abort ends every rank of the job, and of any other job that has a rank in c.
// It does not return. The exit status is the low 8 bits of code, or 1 if those are 0.
func (c *Comm) Abort(code int) {
	dynamic.AbortOthers(c.comm, code)
	c.comm.Engine().Abort(code)
}
