package cmdline

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
)

func dashed(name string) string {
	if len(name) == 1 {
		return "-" + name
	}
	return "--" + name
}

// Flags returns each flag's own name, with its dashes, then a tab and its meaning.
func Flags() []string {
	var all []string
	for _, s := range sections() {
		for _, f := range s.flags {
			all = append(all, dashed(f.name())+"\t"+f.help)
		}
	}
	return all
}

// WriteHelp lists the flags.
func WriteHelp(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, s := range sections() {
		fmt.Fprintf(table, "\n%s:\n", s.title)
		for _, f := range s.flags {
			help := f.help
			if others := strings.Fields(f.names)[1:]; len(others) > 0 {
				help += " Also -" + strings.Join(others, ", -") + "."
			}
			head := dashed(f.name()) + " " + f.value
			for _, line := range wrap(help, 64) {
				fmt.Fprintf(table, "  %s\t%s\n", head, line)
				head = ""
			}
		}
	}
	return table.Flush()
}

func wrap(text string, width int) []string {
	var lines []string
	for _, word := range strings.Fields(text) {
		if last := len(lines) - 1; last >= 0 && len(lines[last])+1+len(word) <= width {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}

func unknownFlag(typed string) error {
	name := strings.TrimLeft(typed, "-")
	if stem := strings.TrimRight(name, "0123456789"); stem != name && findFlag(stem) != nil {
		return fmt.Errorf("unknown flag %s: did you mean %s %s?", typed, dashed(stem), name[len(stem):])
	}
	best, least := "", min(len(name)/2, 3)+1
	for _, s := range sections() {
		for _, f := range s.flags {
			for _, known := range strings.Fields(f.names) {
				if d := distance(name[:min(len(name), 64)], known); d < least {
					best, least = known, d
				}
			}
		}
	}
	if best == "" {
		return fmt.Errorf("unknown flag %s: --help lists the flags", typed)
	}
	return fmt.Errorf("unknown flag %s: did you mean %s?", typed, dashed(best))
}

// distance counts the edits that turn a into b.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
