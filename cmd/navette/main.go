// Navette runs MPI programs. Under the names mpiexec and mpirun it is navette run.
package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	_ "github.com/navette-mpi/navette/internal/base/resource/footprint"
	"github.com/navette-mpi/navette/internal/boot/control"
	"github.com/navette-mpi/navette/internal/launch/agent"
)

// exitStatus is the error of a command that has already explained itself.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

func main() {
	err := execute(strings.TrimSuffix(filepath.Base(os.Args[0]), ".exe"), os.Args[1:])
	if status, ok := errors.AsType[exitStatus](err); ok {
		os.Exit(int(status))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "navette:", err)
		os.Exit(1)
	}
}

func execute(name string, args []string) error {
	if len(args) == 1 && args[0] == agent.Flag {
		return agent.Serve(os.Stdin, os.Stdout)
	}
	if len(args) > 0 && args[0] == agent.CallFlag {
		return agent.CallBack(args[1:])
	}
	if len(args) == 1 && args[0] == control.SpawnFlag {
		return runSpawned(name)
	}
	if len(args) == 2 && args[0] == printStackFlag {
		return printStack(args[1])
	}
	if strings.HasPrefix(name, "mpiexec") || strings.HasPrefix(name, "mpirun") {
		return run(name, args)
	}
	root := &cobra.Command{
		Use:           "navette",
		Short:         "Navette runs MPI programs",
		Version:       versionLine(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetVersionTemplate("{{.Version}}\n")
	root.AddCommand(benchCommand(), execCommand(), gatewayCommand(), infoCommand(), runCommand(), statusCommand(), traceCommand(), versionCommand())
	root.SetArgs(args)
	return root.Execute()
}
