package coll

import (
	"testing"

	"github.com/navette-mpi/navette/internal/base/settings"
)

func eachSituation(visit func(Situation)) {
	for _, members := range []int{2, 3, 5, 9, 33, 65, 129, 513} {
		for bytes := 0; bytes < 8<<20; bytes = 2*bytes + 1 {
			for level := range levels {
				for flags := range 8 {
					visit(Situation{members, bytes, level, flags&1 != 0, flags&2 != 0, flags&4 != 0})
				}
			}
		}
	}
}

func TestNoChoiceGivesAWrongResultEvenIfForced(t *testing.T) {
	eachAlgorithm(t, func(t *testing.T, f family, forcing map[string]string) {
		all := forcedBy(must(settings.Parse(forcing)))
		eachSituation(func(s Situation) {
			chosen, asked := all.choose(f, s), all[f]
			unfit := func(a *algorithm) bool {
				return a.reorders && s.Ordered || (a.reorders || a.regroups) && s.Shared
			}
			if unfit(chosen) {
				t.Fatalf("%s is chosen in %+v", chosen.name, s)
			}
			if chosen != asked && !unfit(asked) {
				t.Fatalf("%s is chosen in %+v, where %s would do", chosen.name, s, asked.name)
			}
		})
	})
}

func TestEveryRuleDecidesSomewhere(t *testing.T) {
	for f := range families {
		rules, decides := table[f].rules, map[int]bool{}
		eachSituation(func(s Situation) {
			for i := range rules {
				if rules[i].holds(s) {
					decides[i] = true
					return
				}
			}
			t.Fatalf("%s has no rule for %+v", table[f].name, s)
		})
		for i, r := range rules {
			if !decides[i] {
				t.Errorf("rule %d of %s, for %s, is hidden by earlier ones", i, table[f].name, r.take.name)
			}
		}
	}
}

func TestChoicesFollowSizeAndPlacement(t *testing.T) {
	const kib = 1 << 10
	for _, c := range []struct {
		family family
		in     Situation
		want   string
	}{
		{barrierFamily, Situation{Members: 16, Level: InHost}, "bruck"},
		{barrierFamily, Situation{Members: 16, Level: InHost, Oversubscribed: true}, "wide"},
		{barrierFamily, Situation{Members: 16, Level: InSite, Oversubscribed: true}, "bruck"},
		{allreduceFamily, Situation{Members: 16, Level: InProcess, Bytes: 8}, "wide"},
		{allreduceFamily, Situation{Members: 16, Level: InSite, Bytes: 16 * kib}, "doubling"},
		{allreduceFamily, Situation{Members: 16, Level: InSite, Bytes: 16*kib + 1}, "halving"},
		{allreduceFamily, Situation{Members: 16, Level: InSite, Bytes: 4096 * kib}, "ring"},
		{allreduceFamily, Situation{Members: 16, Level: InSite, Bytes: 4096 * kib, Ordered: true}, "halving"},
		{allreduceFamily, Situation{Members: 16, Level: AcrossSites, Bytes: 4096 * kib}, "halving"},
		{bcastFamily, Situation{Members: 4, Level: AcrossSites, Bytes: 4096 * kib}, "pipeline"},
		{gatherFamily, Situation{Members: 16, Level: InSite, Bytes: 64 * kib}, "direct"},
		{allreduceFamily, Situation{Members: 16, Level: InHost, Bytes: 4096 * kib, Shared: true}, "halving"},
		{alltoallFamily, Situation{Members: 32, Level: InSite, Bytes: 8}, "direct"},
		{alltoallFamily, Situation{Members: 33, Level: InSite, Bytes: 8}, "bruck"},
	} {
		if got := new(forced).choose(c.family, c.in).name; got != c.want {
			t.Errorf("%s in %+v goes by %s, want %s", table[c.family].name, c.in, got, c.want)
		}
	}
}
