package coll

import (
	"iter"
	"sort"
)

// A series is a list of numbers, held as runs of evenly spaced ones. A nil series is 0, 1, 2 and so on.
type series struct {
	runs   []seriesRun
	length int
}

// A seriesRun lasts from its index to that of the next.
type seriesRun struct{ index, first, stride int32 }

// add appends count numbers.
func (s *series) add(first, stride, count int) {
	for count > 0 {
		n, taken := len(s.runs), count
		switch {
		case n > 0 && s.count(n-1) == 1:
			s.runs[n-1].stride, taken = int32(first)-s.runs[n-1].first, 1
		case n > 0 && s.at(s.length-1)+int(s.runs[n-1].stride) == first && (count == 1 || stride == int(s.runs[n-1].stride)):
		default:
			s.runs = append(s.runs, seriesRun{int32(s.length), int32(first), int32(stride)})
		}
		s.length, first, count = s.length+taken, first+taken*stride, count-taken
	}
}

func (s *series) addAll(other *series) {
	for i, r := range other.runs {
		s.add(int(r.first), int(r.stride), other.count(i))
	}
}

func (s *series) count(run int) int {
	if run == len(s.runs)-1 {
		return s.length - int(s.runs[run].index)
	}
	return int(s.runs[run+1].index - s.runs[run].index)
}

// orNil returns nil if that means the same.
func (s *series) orNil() *series {
	if r := s.runs[0]; len(s.runs) == 1 && r.first == 0 && (r.stride == 1 || s.length == 1) {
		return nil
	}
	return s
}

func (s *series) at(i int) int {
	if s == nil {
		return i
	}
	r := s.runs[sort.Search(len(s.runs)-1, func(run int) bool { return int(s.runs[run+1].index) > i })]
	return int(r.first) + (i-int(r.index))*int(r.stride)
}

func (s *series) all() iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for run, r := range s.runs {
			for i := range s.count(run) {
				if !yield(int(r.index)+i, int(r.first)+i*int(r.stride)) {
					return
				}
			}
		}
	}
}

// floor returns the index of the last number that is at most x, in an ascending series.
func (s *series) floor(x int) int {
	if s == nil {
		return x
	}
	run := sort.Search(len(s.runs)-1, func(run int) bool { return int(s.runs[run+1].first) > x })
	r := s.runs[run]
	return int(r.index) + min((x-int(r.first))/max(1, int(r.stride)), s.count(run)-1)
}

// index returns where x is, which it must be. It looks at each run in turn.
func (s *series) index(x int) int {
	for run, r := range s.runs {
		distance, stride := x-int(r.first), int(r.stride)
		if distance == 0 {
			return int(r.index)
		}
		if stride != 0 && distance%stride == 0 && uint(distance/stride) < uint(s.count(run)) {
			return int(r.index) + distance/stride
		}
	}
	panic("coll: a rank has no position")
}
