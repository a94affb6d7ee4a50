package report

import (
	"cmp"
	"slices"
	"sort"
	"time"
)

type interval struct {
	start, end time.Duration
	before     time.Duration // the length of the intervals before it, once merged
}

// A cover measures the union of intervals that come in order of their start.
type cover struct{ total, until time.Duration }

func (c *cover) add(start, end time.Duration) {
	if end > c.until {
		c.total, c.until = c.total+end-max(start, c.until), end
	}
}

// merge returns the union of intervals, in order.
func merge(intervals []interval) []interval {
	slices.SortFunc(intervals, func(a, b interval) int { return cmp.Compare(a.start, b.start) })
	merged := intervals[:0]
	var union cover
	for _, s := range intervals {
		if s.end > union.until {
			merged = append(merged, interval{max(s.start, union.until), s.end, union.total})
			union.add(s.start, s.end)
		}
	}
	return merged
}

// covered returns how much of the time up to t lies in merged intervals.
func covered(intervals []interval, t time.Duration) time.Duration {
	i := sort.Search(len(intervals), func(i int) bool { return intervals[i].start > t }) - 1
	if i < 0 {
		return 0
	}
	return intervals[i].before + min(t, intervals[i].end) - intervals[i].start
}
