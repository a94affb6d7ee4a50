package main

import (
	"github.com/spf13/cobra"

	"github.com/navette-mpi/navette/internal/bench/experiment"
	"github.com/navette-mpi/navette/internal/bench/yardstick"
	"github.com/navette-mpi/navette/mpi"
)

const experimentGroup, resultGroup = "experiments", "results"

func benchCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "bench",
		Short: "Characterize a machine, real or modelled",
		RunE: func(command *cobra.Command, names []string) error {
			if len(names) == 0 {
				return command.Help()
			}
			_, err := experiment.Find(names[0]) // it is none, or it would have its own command
			return err
		},
	}
	command.AddCommand(&cobra.Command{
		Use:     "yardstick [CASE-PREFIX...]",
		Short:   "Time the cases by which Navette is compared with other libraries",
		Long:    "Prints each case and its microseconds per operation, the median of five batches.\nEvery case checks the data that it moves.",
		Example: "  navette run -n 2 navette bench yardstick pingpong barrier",
		RunE: func(command *cobra.Command, prefixes []string) error {
			if err := yardstick.Check(prefixes); err != nil {
				return err
			}
			mpi.Main(func(world *mpi.Comm) error { return yardstick.Run(world, prefixes, command.OutOrStdout()) })
			return nil
		},
	})
	command.AddCommand(benchModelCommand())
	command.AddGroup(&cobra.Group{ID: experimentGroup, Title: "Experiments, under navette run:"}, &cobra.Group{ID: resultGroup, Title: "Results:"})
	command.AddCommand(append(experimentCommands(), resultCommands()...)...)
	return command
}
