package check

import (
	"maps"
	"slices"

	"github.com/navette-mpi/navette/internal/engine"
)

// A debt is something that a rank must finish before it finalizes, with the words for when it has not.
type debt struct {
	rank    *engine.Rank
	problem string
	side    Side
	does    string
	ends    string
}

func (c *Checker) owe(key any, d debt) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.debts[key] = d
}

func (c *Checker) settle(key any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.debts, key)
}

// reportDebts runs under the engine's lock.
func (c *Checker) reportDebts() {
	c.mu.Lock()
	left := slices.Collect(maps.Values(c.debts))
	c.mu.Unlock()
	for _, d := range left {
		c.found(d.problem, d.side, d.does, c.finalizer(d.rank), d.ends)
	}
}
