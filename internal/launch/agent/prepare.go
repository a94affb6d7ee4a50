package agent

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"

	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/base/resource"
	"github.com/navette-mpi/navette/internal/boot/control"
	"github.com/navette-mpi/navette/internal/launch/cpus"
)

// Platform is that of this executable, as in "linux/amd64".
const Platform = runtime.GOOS + "/" + runtime.GOARCH

// Cores returns how many processors this process can keep busy.
func Cores() int { return min(runtime.NumCPU(), resource.CPUQuota(os.DirFS("/"))) }

func (a *Agent) findCores() (int, error) {
	a.topology = cpus.Local()
	if len(a.setup.CPUs) == 0 {
		return Cores(), nil
	}
	for _, cpu := range a.setup.CPUs {
		if !slices.Contains(a.topology.Allowed, cpu) {
			return 0, fmt.Errorf("--cpu-set names processor %d, but the job may use only %s", cpu, a.topology.Allowed)
		}
	}
	a.topology.Allowed = a.setup.CPUs
	return min(Cores(), len(a.setup.CPUs)), nil
}

// prepare lists this host's processes, and binds them.
func (a *Agent) prepare(start control.Start) {
	a.start = &start
	if a.killed || a.setup.Self.Host < 0 {
		return
	}
	world, err := placement.New(start.Welcome.Job, start.Welcome.Blocks, start.Welcome.Hosts)
	if err != nil {
		a.fail(1, err)
		return
	}
	a.world = world
	a.listProcesses()
	a.terminals, a.goPrograms = spareTerminals(), map[string]bool{}
	fits := checkMemory(os.DirFS("/"), len(a.processes), a.localRanks, start.RankMemory)
	if err := errors.Join(a.checkDescriptors(), fits, a.bind(), a.listen()); err != nil {
		a.fail(1, err)
		return
	}
	nodes := make([]int, len(a.processes))
	for i, p := range a.processes {
		nodes[i] = resource.NUMANode(a.topology.Sysfs, p.place)
	}
	a.up(control.Bound{Host: a.setup.Self.Host, NUMA: placement.OnNodes(nodes...)})
}

// spawnAll starts this host's processes once their programs are here.
func (a *Agent) spawnAll(m control.Spawn) {
	if a.killed || a.world == nil {
		return
	}
	hosts := slices.Clone(a.start.Welcome.Hosts) // the root shares them with the launcher
	for host, nodes := range m.NUMA {
		hosts[host].NUMA = nodes
	}
	a.start.Welcome.Hosts = hosts
	a.openStub(a.world.Ranks())
	a.fetchPrograms(func() { a.fetchLibraries(func() { a.spawnFrom(0) }) })
}

func (a *Agent) listProcesses() {
	for id := range a.world.ProcessesOf(a.setup.Self.Host) {
		block := a.world.BlockOf(id)
		p := &process{agent: a, index: int(id.Index), name: a.world.Describe(id), program: block.Program, localRank: a.localRanks}
		if a.start.BySite {
			p.program = block.Site
		}
		p.firstRank, p.ranks = a.world.RanksOf(id)
		a.processes = append(a.processes, p)
		a.localRanks += p.ranks
	}
}

// process returns the process of this host that has the given index in the job, or nil.
func (a *Agent) process(index int) *process {
	i, found := slices.BinarySearchFunc(a.processes, index, func(p *process, index int) int { return p.index - index })
	if !found {
		return nil
	}
	return a.processes[i]
}

// descriptorsNeeded allows for two pipes and a socket per process.
func (a *Agent) descriptorsNeeded() int { return 3*len(a.processes) + 4*len(a.children) + 32 }

func (a *Agent) checkDescriptors() error {
	if need, limit := a.descriptorsNeeded(), resource.DescriptorLimit(); need > limit {
		return fmt.Errorf("%d processes need a limit of %d open files, but it is %d: raise it with ulimit -n, or use --ranks-per-process",
			len(a.processes), need, limit)
	}
	return nil
}

// fetchPrograms calls next when the executables of all this host's processes have been found.
func (a *Agent) fetchPrograms(next func()) {
	for _, p := range a.processes {
		if _, found := a.programs[p.program]; found {
			continue
		}
		program := a.start.Programs[p.program]
		if program.Ship && !a.root {
			a.get(control.Key{Kind: control.ProgramFile, Index: p.program, Platform: program.Platform(Platform)}, func(file control.Put) {
				if err := a.install(file, filepath.Base(program.Path)); err != nil {
					a.fail(1, err)
					return
				}
				a.fetchPrograms(next)
			})
			return
		}
		path, err := a.findProgram(program)
		if err != nil {
			a.fail(127, err)
			return
		}
		a.programs[p.program] = path
	}
	next()
}

func (a *Agent) makeShippedDirectory() (err error) {
	if a.shipped == "" {
		a.shipped, err = os.MkdirTemp("", "navette.")
	}
	return err
}

func (a *Agent) install(file control.Put, name string) error {
	if file.Error != "" {
		return errors.New(file.Error)
	}
	if err := a.makeShippedDirectory(); err != nil {
		return err
	}
	path := filepath.Join(a.shipped, strconv.Itoa(file.Key.Index), name)
	a.programs[file.Key.Index] = path
	if err := os.Mkdir(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, file.Value, 0o700)
}
