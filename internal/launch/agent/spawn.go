package agent

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"

	"github.com/navette-mpi/navette/internal/base/resource"
	"github.com/navette-mpi/navette/internal/base/settings"
	"github.com/navette-mpi/navette/internal/boot/control"
	"github.com/navette-mpi/navette/internal/launch/cpus"
)

// spawnFrom starts the processes one by one, letting other events in between.
func (a *Agent) spawnFrom(i int) {
	if a.killed || i == len(a.processes) {
		return
	}
	p := a.processes[i]
	if err := a.spawn(p); err != nil {
		a.fail(126, err)
		return
	}
	a.post(func() { a.spawnFrom(i + 1) })
}

func (a *Agent) spawn(p *process) error {
	program := a.programOf(p)
	dir, err := directoryOf(program)
	if err != nil {
		return err
	}
	cmd := &exec.Cmd{Path: a.programs[p.program], Args: append([]string{program.Path}, program.Args...), Dir: dir}
	if program.Ship {
		cmd.Args[0] = cmd.Path
	}
	if len(program.Wrapper) > 0 {
		wrapper := program
		wrapper.Path, cmd.Args = program.Wrapper[0], slices.Concat(program.Wrapper, []string{cmd.Path}, program.Args)
		if cmd.Path, err = Find(wrapper, a.env); err != nil {
			return err
		}
	}
	cmd.Env = slices.Concat([]string{"GOMAXPROCS=" + strconv.Itoa(a.share(p))}, a.env, program.Env, a.identity(p))
	cmd.Env = a.libraries.Environment(a.withStub(cmd.Env))
	if dir != "" {
		cmd.Env = append(cmd.Env, "PWD="+dir)
	}

	var pipes pipeSet
	defer pipes.closeTheirs()
	stdout, stderr := a.openStdout(cmd, &pipes), pipes.reader(&cmd.Stderr)
	if p.index == a.start.Input {
		p.stdin = pipes.writer(&cmd.Stdin)
	}
	if err = pipes.err; err == nil {
		err = a.startBound(p, cmd)
	}
	if err != nil {
		pipes.closeOurs()
		return ExplainStart(program.Path, err)
	}
	p.run(stdout, stderr)
	return nil
}

func (a *Agent) startBound(p *process, cmd *exec.Cmd) error {
	spare := resource.DescriptorLimit()-a.descriptorsNeeded() >= len(a.processes)
	start := func() (err error) {
		p.group, err = startGroup(cmd, spare)
		return err
	}
	if b, plain := a.start.Programs[p.program].Binding, start; b.Memory != "" {
		start = func() error { return cpus.Set(b.Nodes).ConfineMemory(b.Memory, plain) }
	}
	if len(p.place) == 0 {
		return start()
	}
	return p.place.Confine(start)
}

// ExplainStart words the system's refusal to run a program.
func ExplainStart(program string, err error) error {
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err
	}
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("cannot run %s: the interpreter or loader that it names is missing (or its #! line ends in CRLF)", program)
	}
	if errors.Is(err, syscall.ENOEXEC) {
		return fmt.Errorf("cannot run %s: %w: it is built for another processor than this host's, or is a script without a #! line", program, err)
	}
	if errors.Is(err, syscall.EAGAIN) {
		return fmt.Errorf("cannot run %s: %w: you may have no more processes and threads; raise ulimit -u, or the control group's pids.max", program, err)
	}
	return fmt.Errorf("cannot run %s: %w", program, err)
}

// share returns GOMAXPROCS for p. With fewer than two threads nothing would
// make progress while the program computes.
func (a *Agent) share(p *process) int {
	cores := int(int64(a.world.Hosts()[a.setup.Self.Host].Cores) * int64(p.ranks) / int64(a.localRanks))
	if a.start.Programs[p.program].Binding.Chosen() && len(p.place) > 0 {
		cores = len(p.place)
	}
	return max(cores, 2)
}

// identity returns the variables that let p join, and those that wrapper
// scripts read under other launchers.
func (a *Agent) identity(p *process) []string {
	env := []string{control.AddressVariable + "=" + a.listener.Addr().String(), control.TokenVariable + "=" + a.token, control.MemberVariable + "="}
	set := func(value int, names ...string) {
		for _, name := range names {
			env = append(env, name+"="+strconv.Itoa(value))
		}
	}
	set(p.index, control.ProcessVariable)
	set(p.firstRank, "NAVETTE_RANK", "OMPI_COMM_WORLD_RANK", "PMI_RANK")
	set(a.world.Ranks(), "NAVETTE_SIZE", "OMPI_COMM_WORLD_SIZE", "PMI_SIZE")
	set(p.localRank, "NAVETTE_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_NODE_RANK", "MPI_LOCALRANKID")
	set(a.localRanks, "NAVETTE_LOCAL_SIZE", "OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS")
	if command, err := os.Executable(); err == nil {
		env = append(env, control.CommandVariable+"="+command)
	}
	if site := a.setup.Self.Site; site != "" {
		env = append(env, "NAVETTE_SITE="+site)
	}
	return env
}

// directoryOf returns where a program runs; empty for the agent's own directory.
func directoryOf(program control.Program) (string, error) {
	info, err := os.Stat(program.Dir)
	switch {
	case err == nil && info.IsDir():
		return program.Dir, nil
	case program.DirOptional:
		return "", nil
	}
	return "", fmt.Errorf("there is no working directory %s", program.Dir)
}

func (a *Agent) findProgram(program control.Program) (string, error) {
	path, err := Find(program, a.env)
	if err != nil && !a.root {
		err = fmt.Errorf("%w; --ship sends it from the launcher's host", err)
	}
	return path, err
}

// Find returns the absolute path of a program on this host. A bare name is
// looked for in its search path, in the PATH that it gets on top of env, and
// last in its directory.
func Find(program control.Program, env []string) (string, error) {
	dir, err := directoryOf(program)
	if err != nil {
		return "", err
	}
	places := []string{""}
	if filepath.Base(program.Path) == program.Path {
		places = slices.Concat(program.Search, filepath.SplitList(settings.Getenv(slices.Concat(env, program.Env), "PATH")), places)
	}
	reason := "there is no such program"
	for _, place := range places {
		path := filepath.Join(place, program.Path)
		if !filepath.IsAbs(path) {
			if path, err = filepath.Abs(filepath.Join(dir, path)); err != nil {
				return "", err
			}
		}
		if path, err = exec.LookPath(path); err == nil {
			return path, nil
		}
		if errors.Is(err, fs.ErrPermission) {
			reason = "it is not executable"
		}
	}
	return "", fmt.Errorf("cannot run %s: %s", program.Path, reason)
}
