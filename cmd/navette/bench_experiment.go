package main

import (
	"github.com/spf13/cobra"

	"github.com/navette-mpi/navette/internal/bench/experiment"
	"github.com/navette-mpi/navette/mpi"
)

func newExperimentCommand(e experiment.Experiment) *cobra.Command {
	var options experiment.Options
	command := &cobra.Command{
		Use:     e.Name,
		Short:   e.Summary,
		Args:    cobra.NoArgs,
		Example: "  navette run -n 4 navette bench " + e.Name + "\n  navette run --model bgp -n 2048 navette bench " + e.Name,
		RunE: func(command *cobra.Command, _ []string) error {
			if err := options.Check(); err != nil {
				return err
			}
			mpi.Main(func(world *mpi.Comm) error {
				result, err := e.Run(world, options)
				if err != nil || world.Rank() != 0 {
					return err
				}
				return result.WriteTable(command.OutOrStdout())
			})
			return nil
		},
	}
	command.Flags().IntVar(&options.Samples, "samples", 0, "samples of each point (default 5, or 1 on a model)")
	command.Flags().IntSliceVar(&options.Sizes, "sizes", nil, "bytes in a message, or for the halo points a side, as in 8,1024")
	return command
}
