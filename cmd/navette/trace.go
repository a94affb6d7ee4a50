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

func analyseTrace(dir string, bar *progressBar) (*report.Report, error) {
	loaded, err := loadTrace(dir, false, bar)
	if err != nil {
		return nil, err
	}
	bar.stage("Analysing")(0, 1)
	return report.New(loaded), nil
}

func traceReportCommand() *cobra.Command {
	var asJSON bool
	var page, baseline string
	command := &cobra.Command{
		Use:     "report DIR",
		Short:   "Say where the time of a traced run went",
		Long:    "Prints the findings by time lost, each with its ranks and source lines,\nthen the costliest calls and regions.",
		Example: "  navette run -n 4 --trace t ./examples/heat\n  navette trace report t --html report.html",
		Args:    oneTraceDirectory,
		RunE: func(command *cobra.Command, args []string) error {
			bar := newProgressBar(os.Stderr)
			defer bar.clear()
			r, err := analyseTrace(args[0], bar)
			if err != nil {
				return err
			}
			if baseline != "" {
				earlier, err := analyseTrace(baseline, bar)
				if err != nil {
					return err
				}
				r.Compare(earlier, analyze.Printable(baseline))
			}
			if page != "" {
				if err := writeFiles([]string{page}, func(out []io.Writer) error { return r.WriteHTML(out[0]) }); err != nil {
					return err
				}
			}
			if bar.clear(); asJSON {
				return r.WriteJSON(command.OutOrStdout())
			}
			return r.WriteText(command.OutOrStdout())
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print the whole report as JSON")
	command.Flags().StringVar(&baseline, "baseline", "", "compare with the earlier trace in this `DIR`")
	command.Flags().StringVar(&page, "html", "", "also write a page with a timeline to this `FILE`")
	return command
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
