package hang

import (
	"fmt"
	"strings"
)

// A rankSet remembers enough of a growing list of ranks to name it briefly.
type rankSet struct {
	runs        []run // the first few
	count, last int
}

type run struct{ first, step, count int }

const shownRuns = 6

// add takes ranks in rising order, and ignores a repeat.
func (s *rankSet) add(rank int) {
	if s.count > 0 && rank == s.last {
		return
	}
	s.count++
	s.last = rank
	if len(s.runs) > shownRuns {
		return
	}
	if len(s.runs) > 0 {
		r := &s.runs[len(s.runs)-1]
		if r.count == 1 {
			r.step = rank - r.first
		}
		if rank == r.first+r.count*r.step {
			r.count++
			return
		}
		if r.count == 2 && r.step > 1 { // the second may begin a better run
			r.count = 1
			second := r.first + r.step
			s.runs = append(s.runs, run{second, rank - second, 2})
			return
		}
	}
	s.runs = append(s.runs, run{first: rank, count: 1})
}

func (r run) String() string {
	last := r.first + (r.count-1)*r.step
	switch {
	case r.count == 1:
		return fmt.Sprint(r.first)
	case r.step == 1:
		return fmt.Sprintf("%d-%d", r.first, last)
	case r.count == 2:
		return fmt.Sprintf("%d,%d", r.first, last)
	case r.count == 3:
		return fmt.Sprintf("%d,%d,%d", r.first, r.first+r.step, last)
	}
	return fmt.Sprintf("%d,%d,...,%d", r.first, r.first+r.step, last)
}

// String gives "rank 3" or "ranks 0-7,9".
func (s rankSet) String() string {
	if s.count == 1 {
		return fmt.Sprint("rank ", s.last)
	}
	var parts []string
	rest := s.count
	for _, r := range s.runs[:min(len(s.runs), shownRuns)] {
		parts = append(parts, r.String())
		rest -= r.count
	}
	text := "ranks " + strings.Join(parts, ",")
	if rest > 0 {
		text += fmt.Sprintf(" and %d more", rest)
	}
	return text
}

// do gives the set with the form of a verb that fits it.
func (s rankSet) do(one, many string) string {
	if s.count == 1 {
		return s.String() + " " + one
	}
	return s.String() + " " + many
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
