package job

import (
	"fmt"
	"time"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/base/settings"
	"github.com/navette-mpi/navette/internal/boot/bootstrap"
	"github.com/navette-mpi/navette/internal/engine"
	"github.com/navette-mpi/navette/internal/sim/machine"
	"github.com/navette-mpi/navette/internal/sim/model"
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
	return putOn(m, config)
}

func putOn(m *machine.Machine, config *engine.Config) (err error) {
	simulation := model.New(m)
	config.Model, config.Clock = simulation, simulation
	config.Places, err = m.Places(config.Map.Job())
	return err
}

func simulate(p *engine.Process, body func(*engine.Rank)) (time.Duration, error) {
	return p.Model().(*model.Simulation).Run(p.ModelHost(), func(rank int) { body(p.Rank(rank)) }, warn)
}

// Simulate runs body for each rank of a modelled job, and reports the modelled
// time. It ends the job if the ranks deadlock, or do what a model cannot follow.
func (j *Job) Simulate(body func(*engine.Rank)) {
	took, err := simulate(j.Process, body)
	if err != nil {
		j.Fail(bootstrap.WholeJob, 1, err)
	}
	warn(fmt.Sprintf("modelled time on %v: %v", j.Process.Model().Machine(), took))
}

// SimulateLocal is a whole modelled job inside the caller, for tests. Body must finalize its rank.
func SimulateLocal(m *machine.Machine, values settings.Values, body func(*engine.Rank)) (time.Duration, error) {
	world, err := placement.New(1, []placement.Block{{Processes: 1, RanksPerProcess: m.Ranks()}}, []placement.Host{{Name: "localhost"}})
	config := engine.Config{Map: world, Settings: values}
	if err == nil {
		config.Self = world.Process(0)
		err = putOn(m, &config)
	}
	if err != nil {
		return 0, err
	}
	p, err := engine.Start(config)
	if err != nil {
		return 0, err
	}
	took, err := simulate(p, body)
	if err != nil {
		return 0, err
	}
	return took, p.Close()
}
