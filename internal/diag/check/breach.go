package check

import (
	"fmt"

	"github.com/navette-mpi/navette/internal/engine"
)

// Breach reports what [fault.Breach] has let pass in the caller's call, once for each line.
func (c *Checker) Breach(r *engine.Rank, breach error) {
	const problem = "a call breaches the standard, though it runs"
	side := Caller(r, nil)
	c.once(findingKey{problem: problem, one: side.Name + side.Place}, fmt.Sprintf("%s\n  %s: %v", problem, side, breach))
}
