package main

import (
	"github.com/spf13/cobra"

	"github.com/navette-mpi/navette/internal/bench"
	"github.com/navette-mpi/navette/internal/bench/experiment"
	"github.com/navette-mpi/navette/mpi"
)

func init() { subcommands = append(subcommands, newBenchCommand) }

func newBenchCommand() *cobra.Command {
	command := &cobra.Command{Use: "bench", Short: "Measure speed, under navette run"}
	command.AddCommand(&cobra.Command{
		Use:     "yardstick [CASE-PREFIX...]",
		Short:   "Time the cases by which Navette is compared with other libraries",
		Long:    "Prints each case and its microseconds per operation, the median of five batches.\nEvery case checks the data that it moves.",
		Example: "  navette run -n 2 navette bench yardstick pingpong barrier",
		RunE: func(command *cobra.Command, prefixes []string) error {
			if err := bench.CheckYardstick(prefixes); err != nil {
				return err
			}
			mpi.Main(func(world *mpi.Comm) error { return bench.Yardstick(world, prefixes, command.OutOrStdout()) })
			return nil
		},
	})
	for _, e := range experiment.All {
		command.AddCommand(newExperimentCommand(e))
	}
	return command
}
