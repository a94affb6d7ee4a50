// Package cmdline turns the command line of navette run, mpiexec or mpirun into
// a job. It reads the dialects of both Open MPI and Hydra: any flag takes one
// dash or two, and programs are joined by a colon.
package cmdline

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/navette-mpi/navette/internal/base/settings"
	"github.com/navette-mpi/navette/internal/launch"
	"github.com/navette-mpi/navette/internal/launch/hostfile"
)

// Action is what a command line asks to be done.
type Action int

// The actions. Only Run and DryRun come with a job.
const (
	Run Action = iota
	DryRun
	Help
	Version
)

// Command is a parsed command line.
type Command struct {
	Action  Action
	Job     *launch.Job
	ShowMap bool   // before running
	PIDFile string // gets the launcher's process id; - is standard output, and + standard error
}

// parser collects what the flags say.
type parser struct {
	Command
	environ []string
	group   *group // being read
	groups  []*group
	inFile  bool

	defaults             group             // what the environment says
	settings             map[string]string // of the job as a whole
	everyone             variables
	firstPort, portCount int

	defaultHostFile string // from the environment
	hostFiles       map[string][]hostfile.Host
	rankFiles       map[string]map[int]hostfile.RankEntry
	rmk             string // the batch system to heed: "user" for none, empty for any
	allocation      hostfile.Allocation
	allocationError error
	inAllocation    func(hostfile.Host) (string, bool) // see matcher
	localName       string                             // the first that this machine was given

	model, modelMapping string

	launcherChoice

	siteFile, site, secretFile string

	timestamp bool
	quiet     bool
	ignored   []string
}

// group is the part of a command line that belongs to one program.
type group struct {
	ranks, ranksPerProcess, perHost int
	hostList                        []hostfile.Host
	hostFile, dir                   string
	search, wrapper                 []string
	variables                       variables
	exported                        variables // by -x; those of the first program hold for all
	settings                        map[string]string
	keys                            map[string]string // of MPI_INFO_ENV
	choices                         []choice
	layout                          layout          // that follows from them
	sequence                        []hostfile.Host // at a site, the host of each rank that a rank file puts there
	elsewhere                       bool            // its hosts are named as another machine knows them
	foreign                         bool            // it runs at a site other than the launcher's
	words                           []string        // the program and its arguments
}

// Parse reads the arguments that follow the command's name. Variables in
// environ, given as by os.Environ, stand in for flags that are absent.
func Parse(args, environ []string) (Command, error) {
	p := &parser{environ: environ, group: &group{}, hostFiles: map[string][]hostfile.Host{}, rankFiles: map[string]map[int]hostfile.RankEntry{}}
	p.Job = &launch.Job{}
	p.Job.Remote.Fanout = 32
	if err := p.readEnvironment(); err != nil {
		return Command{}, err
	}
	if err := p.overriding(func() error { return p.readGroups(args) }); err != nil {
		return Command{}, err
	}
	if p.Action == Help || p.Action == Version {
		return Command{Action: p.Action}, nil
	}
	return p.Command, p.assemble()
}

func (p *parser) readGroups(args []string) error {
	for {
		before := len(p.groups)
		rest, err := p.readFlags(args)
		if err != nil || p.Action == Help || p.Action == Version {
			return err
		}
		if len(rest) == 0 && len(p.groups) > before {
			return nil // they came from a file
		}
		if len(rest) == 0 && p.siteFile != "" && before == 0 {
			p.groups = append(p.groups, p.group) // the sites may name their programs
			return nil
		}
		end := slices.Index(rest, ":")
		if end < 0 {
			end = len(rest)
		}
		if end == 0 || rest[0] == "" {
			return errors.New("no program is given, as in: navette run -n 4 ./program")
		}
		p.group.words = slices.Clone(rest[:end])
		for i, word := range p.group.words {
			if strings.TrimLeft(word, `\`) == ":" {
				p.group.words[i] = word[1:]
			}
		}
		p.groups, p.group = append(p.groups, p.group), &group{}
		if end == len(rest) {
			return nil
		}
		args = rest[end+1:]
	}
}

// readFlags returns what follows the flags.
func (p *parser) readFlags(args []string) ([]string, error) {
	for len(args) > 0 && len(args[0]) > 1 && args[0][0] == '-' {
		if args[0] == "--" {
			return args[1:], nil
		}
		typed, attached, hasValue := strings.Cut(args[0], "=")
		f := findFlag(strings.TrimPrefix(typed[1:], "-"))
		if f == nil {
			return nil, unknownFlag(typed)
		}
		args = args[1:]
		if hasValue {
			args = append([]string{attached}, args...)
		}
		count := f.arity(args, hasValue)
		if count > len(args) {
			return nil, fmt.Errorf("%s needs %s", typed, f.value)
		}
		if err := f.apply(p, args[:count]); err != nil {
			return nil, fmt.Errorf("%s: %w", typed, err)
		}
		args = args[count:]
	}
	return args, nil
}

func (p *parser) getenv(name string) string { return settings.Getenv(p.environ, name) }
