package placement

import "testing"

func TestRanksAndProcessesAgree(t *testing.T) {
	m, err := New(9, []Block{{Processes: 2, RanksPerProcess: 3}, {Processes: 3, RanksPerProcess: 1, Host: 1}, {Processes: 1, RanksPerProcess: 2}},
		[]Host{{Name: "a", Cores: 2}, {Name: "b"}})
	if err != nil {
		t.Fatal(err)
	}
	owners := []int32{0, 0, 0, 1, 1, 1, 2, 3, 4, 5, 5}
	if m.Ranks() != len(owners) || m.Processes() != 6 || m.ProcessesOn(0) != 3 || !m.HostOversubscribed(0) {
		t.Errorf("%d ranks, %d processes, %d on the first host, oversubscribed %v", m.Ranks(), m.Processes(), m.ProcessesOn(0), m.HostOversubscribed(0))
	}
	for rank, owner := range owners {
		p := m.ProcessOf(rank)
		if first, count := m.RanksOf(p); p.Index != owner || rank < first || rank >= first+count {
			t.Errorf("rank %d is in process %d, which has %d ranks from %d", rank, p.Index, count, first)
		}
	}
	if got := m.Describe(m.Process(1)) + ", " + m.Describe(m.Process(3)); got != "ranks 3-5 on a, rank 7 on b" {
		t.Error(got)
	}
}

func TestImpossibleMapsAreRefused(t *testing.T) {
	for _, blocks := range [][]Block{nil, {{}}, {{Processes: 1, RanksPerProcess: 1, Host: 1}}, {{Processes: 1 << 16, RanksPerProcess: 1 << 16}}} {
		if _, err := New(1, blocks, []Host{{}}); err == nil {
			t.Errorf("%+v was accepted", blocks)
		}
	}
}
