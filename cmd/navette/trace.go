package main

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/navette-mpi/navette/internal/trace/analyze"
	"github.com/navette-mpi/navette/internal/trace/export"
	"github.com/navette-mpi/navette/internal/trace/report"
)

func traceCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "trace",
		Short: "Read what navette run --trace recorded",
		Args:  cobra.NoArgs,
		RunE:  func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	command.AddCommand(traceReportCommand(), traceReplayCommand(), traceExportCommand())
	return command
}

func oneTraceDirectory(command *cobra.Command, args []string) error {
	if len(args) != 1 {
		return fmt.Errorf("name one directory, the one given to navette run --trace; usage: %s", command.UseLine())
	}
	return nil
}

func loadTrace(dir string, allSteps bool, bar *progressBar) (*analyze.Trace, error) {
	debug.SetGCPercent(20) // a trace holds few pointers, so collecting often costs little
	return analyze.Load(dir, analyze.Options{AllSteps: allSteps, Progress: bar.stage("Reading")})
}

type reportRequest struct {
	modelChoice
	page, baseline   string
	asJSON, noReplay bool
}

func traceReportCommand() *cobra.Command {
	var r reportRequest
	command := &cobra.Command{
		Use:   "report DIR",
		Short: "Say why a traced run was slow, and what would help",
		Long: "Prints the ranks and source lines that made others wait, the critical path and the costliest calls.\n" +
			"Then it replays the trace, for its efficiency and for what a faster network or another placement would give.",
		Example: "  navette run -n 4 --trace t ./examples/heat\n  navette trace report t --html report.html\n" +
			"  navette trace report t --model fat-tree --advise ranks",
		Args: oneTraceDirectory,
		RunE: func(command *cobra.Command, args []string) error {
			made, err := r.analyse(args[0])
			if err == nil && r.page != "" {
				err = writeFiles([]string{r.page}, func(out []io.Writer) error { return made.WriteHTML(out[0]) })
			}
			switch {
			case err != nil:
				return err
			case r.asJSON:
				return made.WriteJSON(command.OutOrStdout())
			}
			return made.WriteText(command.OutOrStdout())
		},
	}
	r.addFlags(command)
	command.Flags().BoolVar(&r.asJSON, "json", false, "print the whole report as JSON")
	command.Flags().StringVar(&r.baseline, "baseline", "", "compare with the earlier trace in this `DIR`")
	command.Flags().StringVar(&r.page, "html", "", "also write a page with a timeline to this `FILE`")
	command.Flags().BoolVar(&r.noReplay, "no-replay", false, "leave out the efficiency and the predictions, which take longest")
	for _, flag := range []string{"model", "map", "rankfile", "advise"} {
		command.MarkFlagsMutuallyExclusive("no-replay", flag)
	}
	return command
}

func (r *reportRequest) analyse(dir string) (*report.Report, error) {
	if err := r.load(); err != nil {
		return nil, err
	}
	bar := newProgressBar(os.Stderr)
	defer bar.clear()
	loaded, err := loadTrace(dir, false, bar)
	if err != nil {
		return nil, err
	}
	bar.stage("Analysing")(0, 1)
	made := report.New(loaded)
	if r.baseline != "" {
		earlier, err := loadTrace(r.baseline, false, bar)
		if err != nil {
			return nil, fmt.Errorf("--baseline: %w", err)
		}
		made.Compare(report.New(earlier), analyze.Printable(r.baseline))
	}
	if r.noReplay {
		return made, nil
	}
	options, err := r.options(loaded)
	if options.Progress = bar.stage("Replaying"); err == nil {
		err = made.Replay(options)
	}
	switch {
	case err == nil:
		return made, r.writeAdvice(made.Outlook, options.Machine)
	case r.modelChoice != modelChoice{}: // a prediction was asked for
		return nil, err
	}
	made.Warnings = append(made.Warnings, fmt.Sprintf("Nothing is predicted: %v.", err))
	return made, nil
}

func traceExportCommand() *cobra.Command {
	var format, output string
	var brief bool
	command := &cobra.Command{
		Use:     "export DIR",
		Short:   "Convert a trace for Perfetto or Paraver",
		Long:    "Writes DIR/trace.json for Perfetto, or DIR/trace.prv, .pcf and .row for Paraver,\nand prints the names of the files.",
		Example: "  navette trace export --format paraver t",
		Args:    oneTraceDirectory,
		RunE: func(command *cobra.Command, args []string) error {
			paths, err := exportPaths(format, args[0], output)
			if err != nil {
				return err
			}
			bar := newProgressBar(os.Stderr)
			defer bar.clear()
			loaded, err := loadTrace(args[0], !brief, bar)
			if err != nil {
				return err
			}
			err = writeFiles(paths, func(out []io.Writer) error {
				if format == "paraver" {
					return export.Paraver(out[0], out[1], out[2], loaded, bar.stage("Writing"))
				}
				return export.Perfetto(out[0], loaded, bar.stage("Writing"))
			})
			if bar.clear(); err != nil {
				return err
			}
			for _, warning := range loaded.Warnings {
				command.PrintErrln("navette:", warning)
			}
			_, err = fmt.Fprintln(command.OutOrStdout(), strings.Join(paths, "\n"))
			return err
		},
	}
	command.Flags().StringVar(&format, "format", "perfetto", "perfetto or paraver")
	command.Flags().StringVarP(&output, "output", "o", "", "write this `FILE`; Paraver's other two go beside it")
	command.Flags().BoolVar(&brief, "brief", false, "leave out the inner events that change no queue")
	return command
}

func exportPaths(format, dir, output string) ([]string, error) {
	base := filepath.Join(dir, "trace")
	switch format {
	case "perfetto":
		return []string{cmp.Or(output, base+".json")}, nil
	case "paraver":
		base = cmp.Or(strings.TrimSuffix(output, ".prv"), base)
		return []string{base + ".prv", base + ".pcf", base + ".row"}, nil
	}
	return nil, fmt.Errorf("there is no format %q; use perfetto or paraver", format)
}
