package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/navette-mpi/navette/internal/bench/results"
)

// resultFiles are written unless their names are empty.
type resultFiles struct{ json, page string }

// check keeps the page from replacing results: its own, or those that are read.
func (f resultFiles) check(read ...string) error {
	page, _ := filepath.Abs(f.page)
	clashes := func(name string) bool {
		full, _ := filepath.Abs(name)
		return name != "" && full == page
	}
	if f.page != "" && slices.ContainsFunc(append(read, f.json), clashes) {
		return fmt.Errorf("--html %s would replace the results; choose another name", f.page)
	}
	return nil
}

func (f resultFiles) write(runs ...*results.Run) (err error) {
	if f.json != "" {
		err = writeFiles([]string{f.json}, func(out []io.Writer) error { return runs[0].WriteJSON(out[0]) })
	}
	if err == nil && f.page != "" {
		err = writeFiles([]string{f.page}, func(out []io.Writer) error { return results.WritePage(out[0], runs...) })
	}
	return err
}

func resultCommands() []*cobra.Command {
	return []*cobra.Command{
		readingCommand("report FILE", "Print stored results, or chart them", 1, func(out io.Writer, runs []*results.Run) (err error) {
			for i := 0; i < len(runs[0].Experiments) && err == nil; i++ {
				err = runs[0].WriteTable(out, runs[0].Experiments[i])
			}
			return err
		}),
		readingCommand("compare A B", "Set two files of results side by side", 2, func(out io.Writer, runs []*results.Run) error {
			return results.Compare(out, runs[0], runs[1])
		}),
	}
}

func readingCommand(use, summary string, inputs int, show func(io.Writer, []*results.Run) error) *cobra.Command {
	var files resultFiles
	command := &cobra.Command{
		Use:     use,
		Short:   summary,
		GroupID: resultGroup,
		RunE: func(command *cobra.Command, names []string) (err error) {
			if len(names) != inputs {
				return fmt.Errorf("name what navette bench wrote with --json; usage: %s", command.UseLine())
			}
			runs, err := make([]*results.Run, inputs), files.check(names...)
			for i := 0; i < inputs && err == nil; i++ {
				runs[i], err = readResults(names[i])
			}
			if err == nil {
				err = show(command.OutOrStdout(), runs)
			}
			if err != nil {
				return err
			}
			return files.write(runs...)
		},
	}
	command.Flags().StringVar(&files.page, "html", "", "also write a page of charts to this `FILE`")
	return command
}

func readResults(name string) (*results.Run, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return results.Read(name, file)
}
