package main

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/navette-mpi/navette/internal/bench/measure"
	"github.com/navette-mpi/navette/internal/sim/machine"
	"github.com/navette-mpi/navette/internal/sim/modelfile"
	"github.com/navette-mpi/navette/mpi"
)

const measuredPreface = `# Measured by navette bench model, on one pair of ranks at each distance.
# All hosts of a site are taken to be on one switch: if they are not, change [fat-tree] and [link].
# What the job had no pair of ranks for takes no time here.
`

func benchModelCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "model FILE",
		Short:   "Measure the job's hosts and network into a model file",
		Long:    "Run it with the hosts, sites and ranks that your jobs have. It takes a few seconds,\nwrites FILE on rank 0's host, and prints it.",
		Example: "  navette run --hosts a:8,b:8 navette bench model here.toml\n  navette trace replay t --model here.toml",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			name := strings.TrimSuffix(filepath.Base(args[0]), ".toml")
			if err := new(machine.Flat(name, 1, 1)).Check(); err != nil {
				return fmt.Errorf("a model is named after its file, and its %w", err)
			}
			mpi.Main(func(world *mpi.Comm) error {
				d, err := measure.Machine(world, name)
				if err != nil || world.Rank() != 0 {
					return err
				}
				text := measuredPreface + modelfile.Format(d)
				fmt.Fprint(command.OutOrStdout(), text) // first, so that a bad name loses nothing
				return writeFiles(args, func(out []io.Writer) error {
					_, err := io.WriteString(out[0], text)
					return err
				})
			})
			return nil
		},
	}
}
