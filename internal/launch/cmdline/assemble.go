package cmdline

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/navette-mpi/navette/internal/control"
	"github.com/navette-mpi/navette/internal/launch"
	"github.com/navette-mpi/navette/internal/launch/cpus"
	"github.com/navette-mpi/navette/internal/settings"
)

// assemble completes the job from what the flags said.
func (p *parser) assemble() (err error) {
	job := p.Job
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
	if job.Settings, err = settings.Parse(p.settings); err != nil {
		return err
	}
	p.settleBinding()
	if err := p.settleModel(); err != nil {
		return err
	}
	if err := p.readAllocation(); err != nil {
		return err
	}
	p.settleRemote()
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
	for _, g := range p.groups {
		g.inherit(p.groups[0])
		p.Job.Programs = append(p.Job.Programs, p.program(g))
	}
	if p.Job.Placement, err = p.place(p.groups...); err != nil {
		return err
	}
	return p.checkInput(p.Job.Placement.Ranks())
}

func (g *group) inherit(first *group) {
	g.ranksPerProcess = cmp.Or(g.ranksPerProcess, 1)
	g.perHost, g.dir = cmp.Or(g.perHost, first.perHost), cmp.Or(g.dir, first.dir)
	if g.search == nil {
		g.search = first.search
	}
	if g.hostFile == "" {
		g.hostFile = first.hostFile
		if g.hostList == nil {
			g.hostList = first.hostList
		}
	}
}

// settleBinding applies PE=N, which binds unless --bind-to none was given.
func (p *parser) settleBinding() {
	binding := &p.Job.Binding
	if p.width > 0 && !p.bindGiven {
		binding.To = "core"
		if p.hwthreads || binding.Spread == "hwthread" {
			binding.To = "hwthread"
		}
	}
	binding.Width = cmp.Or(p.width, binding.Width)
	if spread := slices.Index(cpus.Levels, binding.Spread); binding.Spread == binding.To || p.width > 0 && spread <= slices.Index(cpus.Levels, "core") {
		binding.Spread = ""
	}
}

func (p *parser) program(g *group) launch.Program {
	here, _ := os.Getwd() // if it has been removed, processes inherit it
	program := launch.Program{Program: control.Program{
		Path: g.words[0], Args: g.words[1:], Env: p.programEnvironment(g.variables), Search: g.search,
		Dir: cmp.Or(g.dir, here), DirOptional: g.dir == "", Ship: p.Job.Remote.Ship,
	}}
	if count := countSources(g.words); count > 0 {
		program.Sources, program.Args = g.words[:count], g.words[count:]
	} else if _, err := os.Stat(program.Path); err == nil && g.dir != "" && !filepath.IsAbs(program.Path) && filepath.Base(program.Path) != program.Path {
		program.Path = filepath.Join(here, program.Path) // as the user's shell completed it
	}
	return program
}

// countSources returns how many words name a Go package: some .go files, a
// directory, or an import path.
func countSources(words []string) int {
	files := 0
	for files < len(words) && strings.HasSuffix(words[files], ".go") {
		files++
	}
	if files > 0 {
		return files
	}
	name := words[0]
	if _, err := exec.LookPath(name); err == nil {
		return 0
	}
	info, err := os.Stat(name)
	domain, _, nested := strings.Cut(name, "/")
	switch {
	case err == nil && info.IsDir() && !filepath.IsAbs(name) && !strings.HasPrefix(name, "."):
		words[0] = "./" + name // go build would take it for an import path
		return 1
	case err == nil && info.IsDir():
		return 1
	case err != nil && nested && strings.Contains(strings.Trim(domain, "."), "."):
		if _, err := os.Stat(domain); err != nil {
			return 1
		}
	}
	return 0
}

func (p *parser) settleRemote() {
	remote := &p.Job.Remote
	remote.Slurm = p.launcher == "slurm" || p.launcher == "" && p.allocation != nil && len(p.shell) == 0
	switch {
	case len(p.shell) > 0:
	case remote.Slurm:
		p.shell = []string{"srun"}
	case p.launcher == "rsh":
		p.shell = []string{"rsh"}
	default:
		p.shell = []string{"ssh"}
	}
	if filepath.Base(p.shell[0]) != p.shell[0] {
		p.shell[0], _ = filepath.Abs(p.shell[0]) // agents start in other directories
	}
	if p.launcher != "fork" {
		remote.Command = slices.Concat(p.shell, p.shellArgs)
	}
	if remote.Navette == "" {
		remote.Navette, _ = os.Executable() // hosts that lack it are sent one
	}
	remote.StartTimeout, remote.HostTimeout = settings.StartTimeout.Get(p.Job.Settings), settings.HostTimeout.Get(p.Job.Settings)
}
