package launch

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/navette-mpi/navette/internal/boot/control"
)

// Describe prints where each rank would run. It contacts no host.
func (j *Job) Describe(w io.Writer) error {
	if j.Sites != nil {
		return j.describeSites(w)
	}
	world, err := j.world(0)
	if err != nil {
		return err
	}
	root := j.tree().Self
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "RANKS\tHOST\tPROCESSES\tTHROUGH\tBINDING\tPROGRAM")
	first := 0
	for _, b := range j.Placement.Blocks {
		through := "local"
		if b.Host != root.Host {
			through = j.Remote.Through()
		}
		count, program := b.Processes*b.RanksPerProcess, j.Programs[b.Program]
		fmt.Fprintf(table, "%s\t%s\t%d\t%s\t%s\t%s\n", rankRange(first, count), world.Hosts()[b.Host].Name, b.Processes,
			through, describeBinding(program.Binding, first, count), quoteWords(append([]string{program.Path}, program.Args...)))
		first += count
	}
	return table.Flush()
}

func rankRange(first, count int) string {
	if count == 1 {
		return fmt.Sprint(first)
	}
	return fmt.Sprintf("%d-%d", first, first+count-1)
}

func describeBinding(b control.Binding, first, count int) string {
	lists := b.Lists
	for rank := first; len(b.ByRank) > 0 && rank < first+count; rank++ {
		lists = append(lists, cmp.Or(b.ByRank[rank], "none"))
	}
	if len(lists) > 0 {
		return cmp.Or(b.Logical, "processor") + " " + strings.Join(lists, " ")
	}
	if b.To == "" || b.To == "none" {
		return "none"
	}
	text := b.To
	if b.Width > 1 {
		text += fmt.Sprintf(":%d", b.Width)
	}
	if b.Spread != "" {
		text += "/" + b.Spread
	}
	return text
}

func quoteWords(words []string) string {
	for i, word := range words {
		if quoted := fmt.Sprintf("%q", word); word == "" || strings.Contains(word, " ") || len(quoted) > len(word)+2 {
			words[i] = quoted
		}
	}
	return strings.Join(words, " ")
}

func (j *Job) describeSites(w io.Writer) error {
	s, table := j.Sites, tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "RANKS\tSITE\tHOST\tPROCESSES\tPROGRAM")
	first := 0
	row := func(site, count int, host string, processes int) {
		p := j.Programs[site]
		words := quoteWords(slices.Concat(p.Wrapper, []string{cmp.Or(p.Path, "-")}, p.Args))
		if p.Architecture != "" {
			words += " (" + p.Architecture + ")"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%d\t%s\n", rankRange(first, count), s.Plan.Sites[site], host, processes, words)
		first += count
	}
	blocks := j.Placement.Blocks
	for site, layout := range s.Layouts {
		if ranks := s.Sites[site].Ranks; len(layout.Blocks) == 0 {
			row(site, ranks, "(its allocation)", (ranks-1)/max(s.Sites[site].RanksPerProcess, 1)+1)
		}
		for ; len(blocks) > 0 && blocks[0].Site <= site; blocks = blocks[1:] {
			b := blocks[0]
			row(b.Site, b.Processes*b.RanksPerProcess, j.Placement.Hosts[b.Host].Name, b.Processes)
		}
	}
	j.wire().describe(table)
	return table.Flush()
}

// describe prints the links and the routes, in cells that end with tabs.
func (w *wiring) describe(table io.Writer) {
	router, direct, names := w.plan.Router(nil), w.plan.DirectPairs(), make([]string, len(w.hosts))
	for gateway := range names {
		names[gateway] = w.shortName(gateway)
	}
	if len(w.plan.Links) > 0 {
		fmt.Fprintln(table, "\nDIALER\tLISTENER\tCOST\tADDRESS")
	}
	for i, l := range w.plan.Links {
		_, address := w.address(i)
		fmt.Fprintf(table, "%s\t%s\t%d\t%s\n", names[l.Dialer], names[l.Listener], l.Cost, address)
	}
	if len(w.plan.Sites) > 1 {
		fmt.Fprintln(table, "\nBETWEEN\tAND\tCOST\tROUTE")
	}
	for from, name := range w.plan.Sites {
		for to := from + 1; to < len(w.plan.Sites); to++ {
			if direct(from, to) {
				fmt.Fprintf(table, "%s\t%s\t0\tdirect\n", name, w.plan.Sites[to])
				continue
			}
			for _, path := range router.Paths(from, to) {
				var stops []string
				for _, gateway := range path.Gateways {
					stops = append(stops, names[gateway])
				}
				fmt.Fprintf(table, "%s\t%s\t%d\t%s\n", name, w.plan.Sites[to], path.Cost, strings.Join(stops, " - "))
			}
		}
	}
}
