package hang

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
)

const (
	shownGroups    = 12
	shownQueues    = 8
	shownProcesses = 64
)

// Deadlock returns the lines that explain a job in which nothing can move: each
// rank's wait, the cycle, and likely causes. They are indented, to follow a heading.
func (s *Snapshot) Deadlock() string {
	s.sort()
	return indent(slices.Concat(s.rankLines(), s.explainCycle(), s.heldSends(), s.collectiveCauses(), s.nearMisses()))
}

// Status describes a job that may well be moving: its processes, waits and queues.
// Unless all is set, it lists only the first processes and queues.
func (s *Snapshot) Status(all bool) string {
	s.sort()
	processes, queues := shownProcesses, shownQueues
	if all {
		processes, queues = len(s.Processes), len(s.Queues)
	}
	text := s.processTable(processes) + "\nRanks:\n" + indent(s.rankLines())
	if len(s.Queues) > 0 {
		text += "\n\nQueues:\n" + indent(s.queueLines(queues))
	}
	return text + "\n"
}

// Waiting is Deadlock for a job in which some ranks may still run.
func (s *Snapshot) Waiting() string {
	s.sort()
	return indent(slices.Concat(s.rankLines(), s.explainCycle(), s.collectiveCauses(), s.nearMisses(), s.queueLines(shownQueues)))
}

func indent(lines []string) string { return "  " + strings.Join(lines, "\n  ") }

func (s *Snapshot) rankLines() (lines []string) {
	groups := s.groups()
	if len(groups) > shownGroups { // the odd one out is the likely culprit, so keep the smallest too
		slices.SortStableFunc(groups, func(a, b *group) int { return b.waits - a.waits })
		rest := groups[shownGroups/2 : len(groups)-shownGroups/2]
		waits := 0
		for _, g := range rest {
			waits += g.waits
		}
		groups = slices.Concat(groups[:shownGroups/2], groups[len(groups)-shownGroups/2:])
		defer func() {
			lines = append(lines, fmt.Sprintf("and %s in %s", plural(waits, "more wait"), plural(len(rest), "other call")))
		}()
	}
	for _, g := range groups {
		lines = append(lines, g.lines(s)...)
		for frame := range strings.Lines(g.members[0].Call.Stack) {
			lines = append(lines, "    "+strings.TrimSuffix(frame, "\n"))
		}
	}
	var finalized, dead, silent rankSet
	for _, rank := range s.Finalized {
		if _, died := slices.BinarySearch(s.Dead, rank); died {
			dead.add(int(rank))
		} else {
			finalized.add(int(rank))
		}
	}
	for _, p := range s.Processes {
		for rank := p.First; p.Silent && rank < p.First+p.Ranks; rank++ {
			silent.add(rank)
		}
	}
	if outside := s.outside(); outside.count > 0 {
		lines = append(lines, outside.do("is", "are")+" not waiting in an MPI call")
	}
	if finalized.count > 0 {
		lines = append(lines, finalized.do("has", "have")+" finalized")
	}
	if dead.count > 0 {
		lines = append(lines, dead.do("has", "have")+" died")
	}
	if silent.count > 0 {
		lines = append(lines, silent.do("does", "do")+" not answer: stopped, or not yet started")
	}
	if slices.ContainsFunc(s.Waits, func(w Wait) bool { return slices.ContainsFunc(w.Ops, func(op Op) bool { return op.Comm != "" }) }) {
		lines = append(lines, "ranks are numbered as in the world, unless they are said to be of a communicator")
	}
	return lines
}

func (s *Snapshot) processTable(limit int) string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "RANKS\tHOST\tPID")
	for _, p := range s.Processes[:min(limit, len(s.Processes))] {
		pid := fmt.Sprint(p.PID)
		if p.Silent || p.PID == 0 {
			pid = "?"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\n", run{p.First, 1, p.Ranks}, p.Host, pid)
	}
	_ = table.Flush() // a Builder takes everything
	if rest := len(s.Processes) - limit; rest > 0 {
		fmt.Fprintf(&text, "and %d more; --all lists them\n", rest)
	}
	return text.String()
}

// queueLines lists the longest queues first.
func (s *Snapshot) queueLines(limit int) (lines []string) {
	queues := slices.Clone(s.Queues)
	slices.SortStableFunc(queues, func(a, b Queue) int { return b.Posted + b.Unexpected - a.Posted - a.Unexpected })
	for _, q := range queues[:min(limit, len(queues))] {
		line := fmt.Sprintf("rank %d has %s and %s", q.Rank, plural(q.Posted, "posted receive"), plural(q.Unexpected, "unexpected message"))
		for i, m := range q.Messages {
			what := fmt.Sprintf("%s from %s with tag %d", m.Amount, m.sender(), m.Tag)
			if m.Collective {
				what = fmt.Sprintf("from %s in %s", m.sender(), kindOf(m.Tag))
			}
			if i == 0 {
				line += ": " + what
			} else {
				line += "; " + what
			}
		}
		lines = append(lines, line)
	}
	if rest := len(queues) - limit; rest > 0 {
		lines = append(lines, fmt.Sprintf("and shorter ones on %s", plural(rest, "more rank")))
	}
	return lines
}
