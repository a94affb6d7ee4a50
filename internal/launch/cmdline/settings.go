package cmdline

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/navette-mpi/navette/internal/base/settings"
)

// settleSettings works out those of the job as a whole. One that is given once
// holds for all programs; a program may have its own, unless all must agree.
func (p *parser) settleSettings() (err error) {
	p.settings = map[string]string{}
	maps.Copy(p.settings, p.defaults.settings)
	for _, entry := range settings.All() {
		first := slices.IndexFunc(p.groups, func(g *group) bool { _, given := g.settings[entry.Name]; return given })
		if first < 0 {
			continue
		}
		value := p.groups[first].settings[entry.Name]
		p.settings[entry.Name] = value
		for _, g := range p.groups {
			if own, given := g.settings[entry.Name]; given && own != value && !mayDiffer(entry) {
				return fmt.Errorf("--%s holds for the whole job, but one program is given %s and another %s", entry.Name, value, own)
			}
		}
	}
	if err := p.settlePorts(); err != nil {
		return err
	}
	for _, name := range []string{settings.Trace.Name, settings.Profile.Name} {
		if dir := p.settings[name]; dir != "" { // as the user's shell sees it, whatever --wdir says
			if p.settings[name], err = filepath.Abs(dir); err != nil {
				return err
			}
		}
	}
	p.Job.Settings, err = settings.Parse(p.settings)
	return err
}

// mayDiffer reports whether a setting concerns one process alone.
func mayDiffer(e settings.Entry) bool {
	return slices.Contains([]string{settings.Interfaces.Name, settings.Ports.Name, settings.Spin.Name, settings.OFIProvider.Name}, e.Name)
}

// settingVariables returns the settings that are given for a program, as variables.
func (p *parser) settingVariables(g *group) (env []string) {
	for _, entry := range settings.All() {
		value, given := p.settings[entry.Name]
		if own, differs := g.settings[entry.Name]; differs && mayDiffer(entry) {
			value = own
		}
		if given {
			env = append(env, entry.Variable()+"="+value)
		}
	}
	return env
}
