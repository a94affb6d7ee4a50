package cmdline

import (
	"maps"
	"slices"
	"strconv"

	"github.com/navette-mpi/navette/internal/boot/control"
	"github.com/navette-mpi/navette/internal/object/dynamic"
)

// standardFlags are those of the standard's mpiexec that become keys of MPI_INFO_ENV.
func standardFlags() []flag {
	key := func(name string, check func(string) error) single {
		return func(p *parser, value string) error {
			p.group.keys = with(p.group.keys, name, value)
			return check(value)
		}
	}
	anything := func(string) error { return nil }
	return []flag{
		{"initial-errhandler", "NAME", "The error handler of a C program until it sets one: mpi_errors_are_fatal, mpi_errors_abort or mpi_errors_return.",
			single(func(p *parser, name string) error {
				return key(control.ErrhandlerKey, func(name string) error {
					return oneOf(name, "mpi_errors_are_fatal", "mpi_errors_abort", "mpi_errors_return")
				})(p, control.ErrhandlerName(name))
			})},
		{"soft", "LIST", "Numbers of ranks that will do, as in 2:10:2,7. The greatest that fits, up to -n, is started.", key("soft", func(list string) error {
			_, err := dynamic.Soft(list, 1<<30)
			return err
		})},
		{"memory-alloc-kinds", "LIST", "Kinds of memory that the program would like to use.", key(control.MemoryKindsKey, anything)},
		{"arch", "NAME", "Shown to the program, and otherwise ignored.", key("arch", anything)},
		{"file", "NAME", "Shown to the program, and otherwise ignored.", key("file", anything)},
	}
}

// with returns a copy of m that has one more entry, since the lines of a file of programs share their maps.
func with(m map[string]string, key, value string) map[string]string {
	more := map[string]string{}
	maps.Copy(more, m)
	more[key] = value
	return more
}

// keyVariables returns the variables that carry a program's keys. As under other
// launchers, an error handler or kinds of memory that are given once hold for all.
func (p *parser) keyVariables(g *group) (env []string) {
	keys := map[string]string{}
	for _, giver := range slices.Backward(append(slices.Clone(p.groups), &p.defaults)) {
		for _, key := range []string{control.ErrhandlerKey, control.MemoryKindsKey} {
			if value, given := giver.keys[key]; given {
				keys[key] = value
			}
		}
	}
	maps.Copy(keys, g.keys)
	if keys["soft"] != "" && g.ranks > 0 {
		keys["maxprocs"] = strconv.Itoa(g.ranks)
	}
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		env = append(env, control.KeyVariable(key)+"="+keys[key])
	}
	return env
}
