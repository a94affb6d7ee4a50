package comm

import (
	"context"

	"github.com/navette-mpi/navette/internal/engine"
)

// WithContext returns a handle of c, which may be nil, whose operations ctx
// interrupts. So it does those of the windows and files made from the handle.
// Communicators that are made from it have no context until they are given one.
func (c *Comm) WithContext(ctx context.Context) *Comm {
	if c == nil || ctx.Done() == nil && c.scope.Until == nil {
		return c
	}
	return &Comm{c.identity, c.state, c.scope.During(ctx)}
}

// Until returns the context that interrupts c's operations.
func (c *Comm) Until() context.Context {
	if c.scope.Until == nil {
		return context.Background()
	}
	return c.scope.Until
}

// Origin returns the handle that c's constructor made.
func (c *Comm) Origin() *Comm { return c.origin }

// bounded returns c's scope if it has a context, and otherwise nil.
func (c *Comm) bounded() *engine.Scope {
	if c.scope.Until == nil {
		return nil
	}
	return &c.scope
}
