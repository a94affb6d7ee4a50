package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/base/settings"
	"github.com/navette-mpi/navette/internal/coll"
)

var levelsByName = map[string]coll.Level{
	"process": coll.InProcess, "host": coll.InHost, "site": coll.InSite, "world": coll.AcrossSites,
}

var sampleSizes = []struct {
	label string
	bytes int
}{{"8B", 8}, {"1KiB", 1 << 10}, {"32KiB", 32 << 10}, {"256KiB", 256 << 10}, {"4MiB", 4 << 20}}

func infoCommand() *cobra.Command {
	var situation coll.Situation
	var level string
	command := &cobra.Command{
		Use:   "info",
		Short: "Show the settings, and the algorithms that collectives choose",
		Long: `Show the settings as the NAVETTE_* variables leave them, and the algorithm that
each collective chooses at one level. The members of a level are the ranks of a
process, the processes of a host, the hosts of a site, or the sites of the world.`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			var known bool
			if situation.Level, known = levelsByName[level]; !known {
				return fmt.Errorf("--level %q is not one of process, host, site, world", level)
			}
			if situation.Members < 1 || situation.Members > placement.MaxRanks {
				return fmt.Errorf("-n %d is not between 1 and %d", situation.Members, placement.MaxRanks)
			}
			return printInfo(command.OutOrStdout(), os.Getenv, situation)
		},
	}
	flags := command.Flags()
	flags.IntVarP(&situation.Members, "members", "n", 4, "members of the level")
	flags.StringVar(&level, "level", "host", "process, host, site or world")
	flags.BoolVar(&situation.Oversubscribed, "crowded", false, "as if processes outnumbered cores")
	flags.BoolVar(&situation.Ordered, "non-commutative", false, "for an operator that is not commutative")
	return command
}

func printInfo(out io.Writer, getenv func(string) string, situation coll.Situation) error {
	values, err := settings.FromEnvironment(getenv)
	if err != nil {
		return err
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "%s\n\nSETTING\tVALUE\tACCEPTS\n", versionLine())
	for _, entry := range settings.All() {
		value := entry.Default
		if text := strings.TrimSpace(getenv(entry.Variable())); text != "" {
			value = text + " (set)"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\n", entry.Variable(), value, entry.Kind)
	}
	fmt.Fprintf(table, "\nAlgorithms for %d members %v. A size is of one block in gather, scatter and\n"+
		"alltoall, and otherwise of the whole buffer.\n\n", situation.Members, situation.Level)
	printAlgorithms(table, values, situation)
	return table.Flush()
}

func printAlgorithms(table io.Writer, values settings.Values, situation coll.Situation) {
	rows := []string{"COLLECTIVE"}
	for _, choice := range coll.Choices(values, situation) {
		rows = append(rows, choice.Operation)
	}
	for _, size := range sampleSizes {
		situation.Bytes = size.bytes
		rows[0] += "\t" + size.label
		for i, choice := range coll.Choices(values, situation) {
			rows[i+1] += "\t" + choice.Chosen
		}
	}
	fmt.Fprintln(table, strings.Join(rows, "\n"))
}
