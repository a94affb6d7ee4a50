package pmi

import (
	"iter"
	"slices"
	"strings"
	"testing"
)

var mappings = map[string][]int{
	"(vector,(0,1,4))":                   {0, 0, 0, 0},
	"(vector,(0,2,2))":                   {0, 0, 1, 1},
	"(vector,(0,2,1),(0,2,1))":           {0, 1, 0, 1},
	"(vector,(0,2,1))":                   {0, 1, 0, 1, 0},
	"(vector,(0,1,3), (1,2,1))":          {0, 0, 0, 1, 2},
	"(vector,(0,4,8))":                   {0, 0, 0},
	"(vector,7,3,3,7)":                   {0, 1, 1, 0},
	"(vector,[0,[(1,1,1)]x2]x2,(2,1,2))": {0, 1, 1, 0, 1, 1, 2, 2},
}

func hostsOf(runs iter.Seq[Run]) (hosts []int) {
	if runs == nil {
		return nil
	}
	for run := range runs {
		hosts = append(hosts, slices.Repeat([]int{run.Host}, run.Ranks)...)
	}
	return hosts
}

func TestMappings(t *testing.T) {
	for text, want := range mappings {
		if runs, err := parseMapping(text, len(want)); err != nil || !slices.Equal(hostsOf(runs), want) {
			t.Errorf("%s: got %v, %v; want %v", text, hostsOf(runs), err, want)
		}
	}
}

func TestBadMappings(t *testing.T) {
	for _, text := range []string{
		"vector", "(vector,)", "(vector,(0,0,1))", "(vector,(0,1,0))", "(vector,(0,1))", "(vector,(0,1,1)", "(vector,0))",
		"(vector,[0]x0)", "(vector,(-1,1,1))", "(vector,(0,99999999999,1))", "(vector," + strings.Repeat("[", 5000),
	} {
		if runs, err := parseMapping(text, 4); err == nil {
			t.Errorf("%.40s gave %v", text, hostsOf(runs))
		}
	}
}

// FuzzParseMapping checks that every rank is placed, on hosts numbered in order.
func FuzzParseMapping(f *testing.F) {
	for text, hosts := range mappings {
		f.Add(text, uint8(len(hosts)))
	}
	f.Fuzz(func(t *testing.T, text string, last uint8) {
		runs, err := parseMapping(text, int(last)+1)
		if err != nil {
			return
		}
		hosts := 0
		for run := range runs {
			if run.Host > hosts || run.Ranks < 1 {
				t.Fatal(hostsOf(runs))
			}
			hosts = max(hosts, run.Host+1)
		}
		if len(hostsOf(runs)) != int(last)+1 {
			t.Fatal(hostsOf(runs))
		}
	})
}
