package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/navette-mpi/navette/internal/launch/hostfile"
	"github.com/navette-mpi/navette/internal/sim/machine"
	"github.com/navette-mpi/navette/internal/sim/modelfile"
	"github.com/navette-mpi/navette/internal/trace/analyze"
	"github.com/navette-mpi/navette/internal/trace/replay"
	"github.com/navette-mpi/navette/internal/trace/report"
)

// modelChoice is the flags that say on what machine a trace is replayed, and where its ranks lie,
// and where a better placement goes.
type modelChoice struct {
	model, mapping, rankFile string
	advise                   string
	description              *machine.Description // nil without a model
}

func (c *modelChoice) addFlags(command *cobra.Command) {
	command.Flags().StringVar(&c.model, "model", "", "a model `FILE`, or one of "+strings.Join(modelfile.Presets(), ", ")+" (default: estimated from the trace)")
	command.Flags().StringVar(&c.mapping, "map", "", "order the ranks on the model by these `AXES`, the fastest first")
	command.Flags().StringVar(&c.rankFile, "rankfile", "", "place the ranks on the model as this `FILE` says")
	command.Flags().StringVar(&c.advise, "advise", "", "write the best placement found to this `FILE`, for navette run --rankfile")
}

// load comes before the trace's, which takes long.
func (c *modelChoice) load() error {
	if c.mapping != "" && c.rankFile != "" {
		return errors.New("--map and --rankfile both place the ranks: give one")
	}
	if c.model == "" {
		return nil
	}
	d, err := modelfile.Load(c.model)
	if err != nil {
		return fmt.Errorf("--model: %w", err)
	}
	c.description = &d
	return nil
}

// options returns the machine for a trace.
func (c *modelChoice) options(t *analyze.Trace) (o replay.Options, err error) {
	if rank := slices.IndexFunc(t.Ranks, func(r analyze.Rank) bool { return r.Host == analyze.None }); rank >= 0 && c.advise != "" {
		return o, fmt.Errorf("--advise needs to know every rank's host and traffic, and there is no trace of rank %d", rank)
	}
	if o.Estimated = c.description == nil; o.Estimated {
		o.Machine, err = replay.Estimate(t)
	} else if c.mapping == "" && c.rankFile == "" {
		o.Machine, err = replay.PlaceAsTraced(t, *c.description)
	}
	if err != nil || c.mapping == "" && c.rankFile == "" {
		return o, err
	}
	d := c.description
	if o.Estimated {
		d = &o.Machine.Description
	}
	if c.mapping != "" {
		o.Machine, err = machine.New(*d, c.mapping, len(t.Ranks))
	} else {
		o.Machine, err = hostfile.PlaceOnModel(c.rankFile, *d, len(t.Ranks))
	}
	return o, err
}

type replayRequest struct {
	modelChoice
	whatIfs []string
	asJSON  bool
}

func traceReplayCommand() *cobra.Command {
	var r replayRequest
	command := &cobra.Command{
		Use:   "replay DIR",
		Short: "Predict a traced run on another machine, network or placement",
		Long: "Replays the trace through the engine in virtual time, with the program's own computing times.\n" +
			"Prints the modelled time beside the measured one, what a faster network would give, and a better placement.",
		Example: "  navette trace replay t --model fat-tree --what-if bandwidth=4 --advise ranks\n  navette run -f hosts --rankfile ranks ./solver",
		Args:    oneTraceDirectory,
		RunE:    func(command *cobra.Command, args []string) error { return r.run(command, args[0]) },
	}
	r.addFlags(command)
	command.Flags().StringArrayVar(&r.whatIfs, "what-if", nil, "`FACTORS` for the network and the computing, as in bandwidth=4,latency=0.5,computing=0.8; may be repeated")
	command.Flags().BoolVar(&r.asJSON, "json", false, "print the result as JSON")
	return command
}

func (r *replayRequest) run(command *cobra.Command, dir string) error {
	var whatIfs []replay.WhatIf
	for _, text := range r.whatIfs {
		w, err := replay.ParseWhatIf(text)
		if err != nil {
			return fmt.Errorf("--what-if: %w", err)
		}
		whatIfs = append(whatIfs, w)
	}
	if err := r.load(); err != nil {
		return err
	}
	bar := newProgressBar(os.Stderr)
	defer bar.clear()
	loaded, err := loadTrace(dir, false, bar)
	if err != nil {
		return err
	}
	options, err := r.options(loaded)
	if err != nil {
		return err
	}
	options.WhatIfs, options.Progress = whatIfs, bar.stage("Replaying")
	script, err := replay.Compile(loaded)
	if err != nil {
		return err
	}
	outlook, err := script.Explore(options)
	if bar.clear(); err != nil {
		return err
	}
	for _, warning := range loaded.Warnings {
		command.PrintErrln("navette:", warning)
	}
	if err := r.writeAdvice(outlook, options.Machine); err != nil {
		return err
	}
	if r.asJSON {
		return json.NewEncoder(command.OutOrStdout()).Encode(outlook)
	}
	return report.WriteOutlook(command.OutOrStdout(), outlook)
}

// writeAdvice writes the present placement if there is no better, so that a script can use the file either way.
func (c *modelChoice) writeAdvice(o *replay.Outlook, m *machine.Machine) error {
	if c.advise == "" {
		return nil
	}
	hosts := m.Placement()
	if o.Advice != nil {
		hosts = o.Advice.Hosts
	}
	return writeFiles([]string{c.advise}, func(out []io.Writer) error { return hostfile.WriteRankFile(out[0], hosts) })
}
