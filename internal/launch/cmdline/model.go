package cmdline

import (
	"errors"
	"fmt"
	"strings"

	"github.com/navette-mpi/navette/internal/launch/hostfile"
	"github.com/navette-mpi/navette/internal/sim/machine"
	"github.com/navette-mpi/navette/internal/sim/modelfile"
)

func modelFlags() []flag {
	return []flag{
		{"model", "NAME|FILE", "Run a Go program in virtual time on a modelled machine: " + strings.Join(modelfile.Presets(), ", ") + ", or a model file.",
			text(func(p *parser) *string { return &p.model })},
		{"map", "AXES", "Order of ranks on the model, the fastest axis first; T is the core. By default each node is filled before the next.",
			text(func(p *parser) *string { return &p.modelMapping })},
	}
}

// settleModel makes a modelled job one process on this host, and hands it the machine.
func (p *parser) settleModel() error {
	g := p.groups[0]
	chosen, _ := p.layoutOf(g) // its faults are found later
	byFile := chosen.source == "rankfile" && chosen.file != ""
	switch {
	case p.model == "" && p.modelMapping != "":
		return errors.New("--map places ranks on a modelled machine, and needs --model; for real hosts see --map-by")
	case p.model == "":
		return nil
	case len(p.groups) > 1:
		return errors.New("--model runs one program, in one process")
	case g.hostList != nil || g.hostFile != "" || g.perHost != 0 || g.ranksPerProcess > 1 || p.siteFile != "" || p.site != "":
		return errors.New("--model runs all ranks in one process on this host: drop the flags for hosts, sites and processes, and place ranks with --map or --rankfile")
	case byFile && p.modelMapping != "":
		return errors.New("--map and --rankfile both place the ranks: give one")
	case g.ranks == 0 && !byFile:
		return errors.New("--model needs the number of ranks, as in -n 512")
	}
	description, err := modelfile.Load(p.model)
	if err != nil {
		return fmt.Errorf("--model: %w", err)
	}
	var m *machine.Machine
	if byFile {
		m, err = hostfile.PlaceOnModel(chosen.file, description, g.ranks)
	} else {
		m, err = machine.New(description, p.modelMapping, g.ranks)
	}
	if err != nil {
		return err
	}
	if g.ranks = m.Ranks(); byFile { // which is not about real hosts
		g.choices = append(g.choices, choice{"map", func(l *layout) error { l.source = ""; return nil }})
	}
	g.ranksPerProcess, p.rmk, p.defaultHostFile = g.ranks, "user", ""
	p.Job.Notices = append(p.Job.Notices, fmt.Sprintf("modelled run on %v: MPI's times are virtual", m))
	encoded, err := m.Encode()
	if err != nil {
		return err
	}
	return g.variables.assign(machine.Variable, encoded)
}
