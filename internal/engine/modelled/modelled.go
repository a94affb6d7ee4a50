// Package modelled runs an engine on a modelled machine.
package modelled

import (
	"time"

	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/engine"
	"github.com/navette-mpi/navette/internal/sim/machine"
	"github.com/navette-mpi/navette/internal/sim/model"
)

// PutOn has a process, which hosts a whole job, run on a machine.
func PutOn(m *machine.Machine, config *engine.Config) (err error) {
	simulation := model.New(m)
	config.Model, config.Clock = simulation, simulation
	config.Places, err = m.Places(config.Map.Job())
	return err
}

// Simulate runs body for each rank of such a process, and returns the modelled time at
// which the last has returned. Warn is told if a rank seems stuck outside MPI.
func Simulate(p *engine.Process, body func(*engine.Rank), warn func(string)) (time.Duration, error) {
	return p.Model().(*model.Simulation).Run(p.ModelHost(), func(rank int) { body(p.Rank(rank)) }, warn)
}

// Run is a whole modelled job inside the caller, under the default settings. Body must finalize its rank.
func Run(m *machine.Machine, body func(*engine.Rank)) (time.Duration, error) {
	world, err := placement.New(1, []placement.Block{{Processes: 1, RanksPerProcess: m.Ranks()}}, []placement.Host{{Name: "localhost"}})
	config := engine.Config{Map: world}
	if err == nil {
		config.Self = world.Process(0)
		err = PutOn(m, &config)
	}
	if err != nil {
		return 0, err
	}
	p, err := engine.Start(config)
	if err != nil {
		return 0, err
	}
	took, err := Simulate(p, body, func(string) {})
	if err != nil {
		return 0, err
	}
	return took, p.Close()
}
