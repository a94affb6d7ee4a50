package dynamic

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/base/settings"
	"github.com/navette-mpi/navette/internal/boot/control"
	"github.com/navette-mpi/navette/internal/engine"
	"github.com/navette-mpi/navette/internal/object/info"
)

// A Command is one program of a spawned job.
type Command struct {
	Path  string
	Args  []string
	Ranks int
	Hints *info.Info
}

func (c Command) hint(key string) string {
	value, _ := c.Hints.Get(key)
	return strings.TrimSpace(value)
}

func (c Command) namesHosts() bool { return c.hint("host") != "" || c.hint("hostfile") != "" }

// Started returns how many ranks a successful spawn starts: Ranks, or the most that the hint soft allows.
func (c Command) Started() (int, error) {
	soft := c.hint("soft")
	if soft == "" {
		return c.Ranks, nil
	}
	return Soft(soft, c.Ranks)
}

// Soft returns the greatest number up to a limit that a list such as 2:10:2,7 holds.
func Soft(soft string, limit int) (int, error) {
	most := 0
	for item := range strings.SplitSeq(soft, ",") {
		var triplet []int
		for word := range strings.SplitSeq(item, ":") {
			n, err := strconv.ParseInt(strings.TrimSpace(word), 10, 31)
			if err != nil || len(triplet) == 3 || len(triplet) == 2 && n == 0 {
				return 0, fault.New(fault.InfoValue, "the hint soft is %q, not a list such as 2:10:2,7", soft)
			}
			triplet = append(triplet, int(n))
		}
		most = max(most, greatestTerm(triplet, limit))
	}
	if most == 0 {
		return 0, fault.New(fault.Spawn, "the hint soft, %q, allows no number of ranks from 1 to %d", soft, limit)
	}
	return most, nil
}

// greatestTerm returns the greatest of first[:last[:step]] up to a limit, or 0.
func greatestTerm(triplet []int, limit int) int {
	first, last, step := triplet[0], triplet[min(1, len(triplet)-1)], 1
	if len(triplet) == 3 {
		step = triplet[2]
	}
	if last != first && last < first != (step < 0) {
		return 0
	}
	if step < 0 {
		first, last, step = first+(last-first)/step*step, first, -step
	}
	if first > limit {
		return 0
	}
	return first + (min(last, limit)-first)/step*step
}

// programArguments returns the commands as navette run takes them, and whether any names hosts.
func programArguments(commands []Command) (args []string, elsewhere bool, _ error) {
	if len(commands) == 0 {
		return nil, false, fault.New(fault.Arg, "there is no command to spawn")
	}
	for i, c := range commands {
		if c.Path == "" || c.Path == ":" {
			return nil, false, fault.New(fault.Arg, "command %d names no program", i)
		}
		if c.Ranks < 1 {
			return nil, false, fault.New(fault.Arg, "%d ranks of %s cannot be spawned: ask for 1 or more", c.Ranks, c.Path)
		}
		ranks, err := c.Started()
		if err != nil {
			return nil, false, err
		}
		if i > 0 {
			args = append(args, ":")
		}
		args = append(slices.Concat(args, c.flags(commands[0])), "-n", strconv.Itoa(ranks), "--", c.Path)
		for _, word := range c.Args {
			if strings.TrimLeft(word, `\`) == ":" {
				word = `\` + word
			}
			args = append(args, word)
		}
	}
	return args, slices.ContainsFunc(commands, Command.namesHosts), nil
}

// flags also undo what the launcher would carry over from the first command.
func (c Command) flags(first Command) (args []string) {
	add := func(flag, value string) {
		if value != "" {
			args = append(args, flag, value)
		}
	}
	add("--hosts", c.hint("host"))
	add("--hostfile", c.hint("hostfile"))
	add("--wdir", c.hint("wdir"))
	add("--path", c.hint("path"))
	add("--ranks-per-process", c.hint("ranks_per_process"))
	if first.namesHosts() && !c.namesHosts() {
		name, _ := os.Hostname()
		add("--hosts", cmp.Or(name, "localhost"))
	}
	add("--initial-errhandler", cmp.Or(c.hint(control.ErrhandlerKey), "mpi_errors_are_fatal"))
	add("--memory-alloc-kinds", c.hint("mpi_memory_alloc_kinds"))
	add("--arch", c.hint("arch"))
	add("--file", c.hint("file"))
	for line := range strings.Lines(c.hint("env")) {
		if name, value, _ := strings.Cut(strings.TrimRight(line, "\r\n"), "="); name != "" {
			args = append(args, "-env", name, value)
		}
	}
	return args
}

// jobArguments returns the flags of the whole job. It inherits the other settings through the environment.
func jobArguments(p *engine.Process, commands []Command, port string, elsewhere bool) []string {
	args := []string{"--stdin", "none", "-genv", control.ParentVariable, port}
	if !elsewhere {
		args = append(args, "--rmk", "user")
	}
	if size := UniverseSize(p); size > 0 {
		running := p.Map().Ranks()
		for _, c := range commands {
			started, _ := c.Started() // which programArguments has checked
			running += started
		}
		args = append(args, "--"+settings.UniverseSize.Name, strconv.Itoa(max(size, running)))
	}
	own := fmt.Sprintf("spawned-%08x", rand.Uint32())
	for _, files := range []settings.Setting[string]{settings.Trace, settings.Profile} {
		if dir := files.Get(p.Settings()); dir != "" {
			args = append(args, "--"+files.Name, filepath.Join(dir, own))
		}
	}
	return args
}
