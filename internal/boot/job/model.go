package job

import (
	"fmt"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/boot/bootstrap"
	"github.com/navette-mpi/navette/internal/engine"
	"github.com/navette-mpi/navette/internal/engine/modelled"
	"github.com/navette-mpi/navette/internal/sim/machine"
)

// applyModel puts a process on the machine that the launcher has encoded, if any.
func applyModel(config *engine.Config, encoded string) error {
	if encoded == "" {
		return nil
	}
	if config.Map.Processes() > 1 {
		return fault.New(fault.Arg, "%s is for navette run --model to set", machine.Variable)
	}
	m, err := machine.Decode(encoded, config.Map.Ranks())
	if err != nil {
		return fault.New(fault.Arg, "%w", err)
	}
	return modelled.PutOn(m, config)
}

// Simulate runs body for each rank of a modelled job, and reports the modelled
// time. It ends the job if the ranks deadlock, or do what a model cannot follow.
func (j *Job) Simulate(body func(*engine.Rank)) {
	took, err := modelled.Simulate(j.Process, body, warn)
	if err != nil {
		j.Fail(bootstrap.WholeJob, 1, err)
	}
	warn(fmt.Sprintf("modelled time on %v: %v", j.Process.Model().Machine(), took))
}
