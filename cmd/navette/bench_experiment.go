package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/navette-mpi/navette/internal/bench/experiment"
	"github.com/navette-mpi/navette/internal/bench/results"
	"github.com/navette-mpi/navette/mpi"
)

// experimentCommands returns all, and a command for each experiment.
func experimentCommands() []*cobra.Command {
	commands := []*cobra.Command{suiteCommand("all", "Run every experiment that the job allows", experiment.All)}
	commands[0].Args = cobra.NoArgs
	for i, e := range experiment.All {
		commands = append(commands, suiteCommand(e.Name+" [EXPERIMENT...]", e.Summary, experiment.All[i:i+1:i+1]))
	}
	return commands
}

// A suite is the experiments of one command, and where their results go.
type suite struct {
	experiments []experiment.Experiment
	options     experiment.Options
	files       resultFiles
	out, notes  io.Writer
}

func suiteCommand(use, summary string, experiments []experiment.Experiment) *cobra.Command {
	s := suite{experiments: experiments}
	command := &cobra.Command{
		Use:     use,
		Short:   summary,
		GroupID: experimentGroup,
		RunE: func(command *cobra.Command, names []string) error {
			if err := errors.Join(s.add(names), s.options.Check(), s.files.check()); err != nil {
				return err
			}
			s.out, s.notes = command.OutOrStdout(), command.ErrOrStderr()
			mpi.Main(s.run)
			return nil
		},
	}
	command.Example = "  navette run -n 4 navette bench " + command.Name() + " --json here.json --html here.html"
	command.Flags().IntVar(&s.options.Samples, "samples", 0, "samples of each point (default 5, or 1 on a model)")
	command.Flags().IntSliceVar(&s.options.Sizes, "sizes", nil, "bytes in a message, or for the halo points a side, as in 8,1024")
	command.Flags().StringVar(&s.files.json, "json", "", "also write the results to this `FILE`, on rank 0's host")
	command.Flags().StringVar(&s.files.page, "html", "", "also write a page of charts to this `FILE`, on rank 0's host")
	return command
}

func (s *suite) add(names []string) error {
	for _, name := range names {
		e, err := experiment.Find(name)
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(s.experiments, func(other experiment.Experiment) bool { return other.Name == name }) {
			s.experiments = append(s.experiments, e)
		}
	}
	return nil
}

func (s *suite) run(world *mpi.Comm) error {
	if world.Rank() == 0 {
		return s.lead(world)
	}
	for _, e := range s.experiments {
		if _, err := e.Run(world, s.options); err != nil {
			return err
		}
	}
	return nil
}

// lead writes the files first, so that a bad name costs no wait, and again after
// each experiment, so that a job that is cut off leaves what it has found.
func (s *suite) lead(world *mpi.Comm) error {
	run, err := experiment.Describe(world)
	if err == nil {
		err = s.files.write(run)
	}
	if err != nil {
		return err
	}
	for i, e := range s.experiments {
		options := s.options
		options.Sampled = s.announce(fmt.Sprintf("[%d/%d] %s", i+1, len(s.experiments), e.Name))
		result, err := e.Run(world, options)
		if err != nil {
			return err
		}
		run.Experiments = append(run.Experiments, result)
		if err := errors.Join(run.WriteTable(s.out, result), s.files.write(run)); err != nil {
			return err
		}
	}
	if !slices.ContainsFunc(run.Experiments, func(e results.Experiment) bool { return e.Skipped == "" }) {
		return errors.New("no experiment could run in this job")
	}
	return nil
}

// announce gives progress in whole lines, since a rank's output goes through the launcher.
func (s *suite) announce(stage string) (sampled func()) {
	const interval = 5 * time.Second
	fmt.Fprintln(s.notes, stage)
	start, next, samples := time.Now(), interval, 0
	return func() {
		if samples++; time.Since(start) >= next {
			fmt.Fprintf(s.notes, "%s: sample %d, after %v\n", stage, samples, time.Since(start).Round(time.Second))
			next = time.Since(start) + interval
		}
	}
}
