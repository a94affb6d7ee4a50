package cmdline

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/navette-mpi/navette/internal/boot/control"
	"github.com/navette-mpi/navette/internal/launch"
	"github.com/navette-mpi/navette/internal/launch/cpus"
)

// assemble completes the job from what the flags said.
func (p *parser) assemble() error {
	job := p.Job
	if err := p.settleSettings(); err != nil {
		return err
	}
	if err := p.settleModel(); err != nil {
		return err
	}
	if err := p.readAllocation(); err != nil {
		return err
	}
	p.settleLauncher()
	for _, g := range p.groups {
		if err := p.inherit(g); err != nil {
			return err
		}
	}
	layOut := p.layOutPrograms
	if p.siteFile != "" || p.site != "" {
		layOut = p.layOutSites
	}
	if err := layOut(); err != nil {
		return err
	}
	if len(job.BuildFlags) > 0 && !slices.ContainsFunc(job.Programs, func(p launch.Program) bool { return len(p.Sources) > 0 }) {
		return fmt.Errorf("%s is for go build, but %s is not a Go package", job.BuildFlags[0], job.Programs[0].Path)
	}
	p.settleTags()
	if err := p.settleDebugger(); err != nil {
		return err
	}
	job.CPUs = p.processors()
	job.HostEnv = p.hostEnvironment()
	if p.timestamp {
		job.Label = "%t " + job.Label
	}
	if len(p.ignored) > 0 && !p.quiet {
		job.Notices = append(job.Notices, "ignoring what has no meaning here: "+strings.Join(p.ignored, ", "))
	}
	return nil
}

func (p *parser) layOutPrograms() (err error) {
	if p.Job.Placement, err = p.place(p.groups...); err != nil {
		return err
	}
	for _, g := range p.groups {
		p.Job.Programs = append(p.Job.Programs, p.program(g))
	}
	if err := p.settleRemote(p.Job.Placement.Hosts); err != nil {
		return err
	}
	return p.checkInput(p.Job.Placement.Ranks())
}

// inherit fills in what a program leaves out. Hosts and -ppn are those of the first.
func (p *parser) inherit(g *group) (err error) {
	first := p.groups[0]
	g.ranksPerProcess = cmp.Or(g.ranksPerProcess, 1)
	g.perHost, g.dir = cmp.Or(g.perHost, first.perHost), cmp.Or(g.dir, p.defaults.dir)
	if g.search == nil {
		g.search = p.defaults.search
	}
	if g.wrapper == nil {
		g.wrapper = first.wrapper
	}
	if g.hostFile == "" {
		g.hostFile = first.hostFile
		if g.hostList == nil {
			g.hostList = first.hostList
		}
	}
	g.layout, err = p.layoutOf(g)
	p.gpusOfAllocation(&g.layout.binding)
	return err
}

// processors returns those that the job may use on each host, or nil for all.
func (p *parser) processors() (all cpus.Set) {
	for _, g := range p.groups {
		if len(g.layout.binding.CPUs) == 0 {
			return nil
		}
		all = cpus.Union(all, g.layout.binding.CPUs)
	}
	return all
}

func (p *parser) program(g *group) launch.Program {
	here, _ := os.Getwd() // if it has been removed, processes inherit it
	program := launch.Program{Program: control.Program{
		Path: g.words[0], Args: g.words[1:], Env: p.programEnvironment(g), Search: g.search, Wrapper: g.wrapper, Binding: g.layout.binding,
		Dir: cmp.Or(g.dir, here), DirOptional: g.dir == "", Ship: p.Job.Remote.Ship,
	}}
	if count := countSources(g.words); count > 0 {
		program.Sources, program.Args = g.words[:count], g.words[count:]
	} else if _, err := os.Stat(program.Path); err == nil && g.dir != "" && !filepath.IsAbs(program.Path) && filepath.Base(program.Path) != program.Path {
		program.Path = filepath.Join(here, program.Path) // as the user's shell completed it
	}
	return program
}
