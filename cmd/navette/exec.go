package main

import (
	"fmt"
	"os"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/navette-mpi/navette/internal/base/settings"
	"github.com/navette-mpi/navette/internal/boot/control"
	"github.com/navette-mpi/navette/internal/launch/agent"
	"github.com/navette-mpi/navette/internal/launch/takeover"
)

const execHelp = `Become a program that was built for MPICH or Open MPI, with Navette in that
library's place. This holds for all that the program starts, too.

navette run does the same by itself. This command is for a program that is
started alone, or by another launcher. Settings are NAVETTE_* variables.`

func execCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "exec PROGRAM [ARGS]",
		Short:   "Run a prebuilt program on Navette, alone or under srun",
		Long:    execHelp,
		Example: "  navette exec python3 solver.py\n  srun --mpi=pmi2 -n 64 navette exec lmp -in in.melt",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			status, err := become(args)
			fmt.Fprintln(os.Stderr, "navette:", err)
			return exitStatus(status)
		},
	}
	command.Flags().SetInterspersed(false)
	return command
}

// become returns only if it fails, with the status that a shell would give.
func become(args []string) (status int, err error) {
	const cannotRun, notFound = 126, 127
	values, err := settings.FromEnvironment(os.Getenv)
	if err != nil {
		return usageStatus, err
	}
	path, err := agent.Find(control.Program{Path: args[0], DirOptional: true}, os.Environ())
	if err != nil {
		return notFound, err
	}
	var libraries takeover.Libraries
	if settings.Takeover.Get(values) {
		if libraries, err = takeover.Find(); err != nil {
			return cannotRun, err
		}
		if takeover.HoldsMPI(path) {
			return cannotRun, fmt.Errorf("%s holds another MPI library. %s", args[0], takeover.StaticCause)
		}
		// The module then acts even under a launcher that a rank has started.
		_ = os.Setenv(settings.Takeover.Variable(), "true") // it fails only for a bad name
	}
	return cannotRun, agent.ExplainStart(args[0], syscall.Exec(path, args, libraries.Environment(os.Environ())))
}
