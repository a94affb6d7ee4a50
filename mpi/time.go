package mpi

import "time"

// Wtime returns the seconds since some moment in the past. Under "navette run
// --model" they are the caller's modelled seconds, from the start of the job.
// The clocks of different processes have different origins.
func (c *Comm) Wtime() float64 { return c.process().Now().Seconds() }

// Charge says that the caller has computed for so long. Under a model, where
// computing takes no time by itself, the caller's clock moves on by d while its
// messages make progress. On a real machine Charge does nothing.
func (c *Comm) Charge(d time.Duration) { c.comm.Engine().Charge(d) }

// Model describes the modelled machine that the job runs on, or returns "" on a
// real one. Label with it any time that is not real.
func (c *Comm) Model() string {
	if model := c.process().Model(); model != nil {
		return model.Machine().String()
	}
	return ""
}
