package hang

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func job(ranks int, waits ...Wait) *Snapshot {
	return &Snapshot{WorldSize: ranks, Processes: []Process{{Ranks: ranks, Host: "h", PID: 7}}, Waits: waits}
}

func receiving(rank, from, tag int) Wait {
	return Wait{Rank: rank, Call: Call{Name: "Recv", Place: "a.go:1"}, Ops: []Op{{Role: Receive, Peer: from, Source: from, Tag: tag}}}
}

func sending(role Role, rank, to int) Wait {
	return Wait{Rank: rank, Call: Call{Name: "Send"}, Ops: []Op{{Role: role, Peer: to, Amount: "1 int32"}}}
}

// inFirst is a wait in the first collective of a communicator.
func inFirst(name string, rank, root int) Wait {
	tag := 1<<KindBits | slices.Index(Collectives[:], name)
	return Wait{Rank: rank, Call: Call{Name: name}, Ops: []Op{{Role: Collective, Peer: 1 - rank, Tag: tag, Root: root, Rooted: name == "Bcast"}}}
}

func wantLines(t *testing.T, report string, lines ...string) {
	t.Helper()
	for _, line := range lines {
		if !strings.Contains(report+"\n", line+"\n") {
			t.Errorf("no line ends with %q in\n%s", line, report)
		}
	}
}

func TestARingOfAnySizeTakesTwoLines(t *testing.T) {
	const ranks = 100_000
	s := job(ranks)
	for _, rank := range rand.New(rand.NewPCG(1, 2)).Perm(ranks) {
		s.Waits = append(s.Waits, receiving(rank, (rank+1)%ranks, 0))
	}
	const want = "  ranks 0-99999 wait in Recv at a.go:1 for a receive from rank+1 with tag 0\n" +
		"  cycle: rank 0 -> 1 -> 2 -> 3 -> 4 -> 5 -> ... -> 99999 -> 0 (100000 ranks)"
	if got := s.Deadlock(); got != want {
		t.Errorf("got\n%s", got)
	}
}

// hasCycle removes the waits whose peers wait for nothing, until none is left or none can go.
func hasCycle(waits []Wait) bool {
	for before := -1; len(waits) != before; {
		before = len(waits)
		waiting := map[int]bool{}
		for _, w := range waits {
			waiting[w.Rank] = true
		}
		waits = slices.DeleteFunc(slices.Clone(waits), func(w Wait) bool { return !waiting[w.Ops[0].Peer] })
	}
	return len(waits) > 0
}

func TestACycleIsFoundIfAndOnlyIfThereIsOne(t *testing.T) {
	const ranks = 8
	random := rand.New(rand.NewPCG(3, 4))
	for range 2000 {
		s := job(ranks)
		for range random.IntN(12) {
			s.Waits = append(s.Waits, receiving(random.IntN(ranks), random.IntN(ranks+1)+AnyRank, 0))
		}
		s.sort()
		cycle := s.cycle()
		if (cycle != nil) != hasCycle(s.Waits) {
			t.Fatalf("found %v in %v", cycle, s.Waits)
		}
		for i, e := range cycle {
			if next := cycle[(i+1)%len(cycle)]; s.op(e).Peer != s.Waits[next.wait].Rank {
				t.Fatalf("%v is no cycle of %v", cycle, s.Waits)
			}
		}
	}
}

func TestANearMissDiffersInOneThing(t *testing.T) {
	for want, m := range map[string]Message{
		"from it with tag 8":                {From: 1, Source: 1, Tag: 8},
		"from rank 2 with tag 7":            {From: 2, Source: 2, Tag: 7},
		"like that on another communicator": {From: 1, Source: 1, Tag: 7, Context: 5},
	} {
		s := job(3, receiving(0, 1, 7))
		s.Queues = []Queue{{Messages: []Message{{From: 2, Source: 2, Tag: 9}, {From: 1, Source: 1, Tag: 8, Collective: true}}}}
		if report := s.Deadlock(); strings.Contains(report, "near miss") {
			t.Errorf("no message is near, but:\n%s", report)
		}
		s.Queues[0].Messages = append(s.Queues[0].Messages, m)
		wantLines(t, s.Deadlock(), "near miss: rank 0 wants tag 7 from rank 1, and has a message "+want)
	}
}

func TestLikelyCausesAreNamed(t *testing.T) {
	for want, s := range map[string]*Snapshot{
		"use Sendrecv, or Irecv first":                           job(2, sending(Send, 0, 1), sending(Send, 1, 0)),
		"is Barrier on rank 0, but Bcast on rank 1":              job(2, inFirst("Barrier", 0, 0), inFirst("Bcast", 1, 0)),
		"rank 0 names root 1, but rank 1 names root 0":           job(2, inFirst("Bcast", 0, 1), inFirst("Bcast", 1, 0)),
		"do not get; its receiver, rank 1, is in Recv at a.go:1": job(2, sending(HeldSend, 0, 1), receiving(1, 0, 9)),
	} {
		wantLines(t, s.Deadlock(), want)
	}
	if report := job(2, sending(SyncSend, 0, 1), sending(SyncSend, 1, 0)).Deadlock(); strings.Contains(report, "cause") {
		t.Errorf("no buffer would help synchronous sends:\n%s", report)
	}
}

func TestAProgramReliesOnBufferingOnlyIfTheReceiverRuns(t *testing.T) {
	s := job(2, sending(HeldSend, 0, 1))
	if held, relied := s.HeldSends(); !held || !relied {
		t.Errorf("held %v, relied %v", held, relied)
	}
	s.Finalized = []int32{1}
	if held, relied := s.HeldSends(); !held || relied {
		t.Errorf("with the receiver finalized: held %v, relied %v", held, relied)
	}
}

func TestEveryRankIsAccountedFor(t *testing.T) {
	s := job(3, receiving(0, 1, AnyTag))
	s.Finalized, s.Dead = []int32{2, 1}, []int32{2}
	if !s.AllWait() {
		t.Error("the only rank that runs waits")
	}
	for _, other := range []Process{{First: 3, Ranks: 1, Host: "i", PID: 8}, {First: 4, Ranks: 2, Host: "j", Silent: true}} {
		if s.Merge(&Snapshot{WorldSize: 6, Processes: []Process{other}}); s.AllWait() {
			t.Errorf("%v is not known to wait", other)
		}
	}
	wantLines(t, s.Status(false), "0-2    h     7", "4-5    j     ?", "rank 0 waits in Recv at a.go:1 for a receive from rank 1 with any tag",
		"rank 1 has finalized", "rank 2 has died", "rank 3 is not waiting in an MPI call", "ranks 4-5 do not answer: stopped, or not yet started")
}

func TestTheOddOneOutIsShownAmongManyCalls(t *testing.T) {
	s := job(61)
	for rank := range s.WorldSize {
		w := receiving(rank, AnyRank, 0)
		if w.Call.Place = string(rune('A' + rank%30)); rank == 60 {
			w.Call.Place = "odd"
		}
		s.Waits = append(s.Waits, w)
	}
	wantLines(t, s.Deadlock(), "rank 60 waits in Recv at odd for a receive from any rank with tag 0", "and 38 more waits in 19 other calls")
}
