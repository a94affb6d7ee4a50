package report

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/navette-mpi/navette/internal/trace/analyze"
	"github.com/navette-mpi/navette/internal/trace/replay"
	"github.com/navette-mpi/navette/internal/trace/tracetest"
)

// chain is a stencil in one dimension, with no collective. Each rank works before
// it sends, at lines 10 and 11 plus an offset, and again before it receives.
func chain(job *tracetest.Job, steps, offset int, beforeSend, beforeReceive func(rank, step int) time.Duration) {
	for _, r := range job.Ranks {
		r.Writer.Alive(0)
	}
	for step := range steps {
		inbox := make([][]*tracetest.Message, len(job.Ranks))
		for rank, r := range job.Ranks {
			r.Now += beforeSend(rank, step)
			for i, to := range []int{rank - 1, rank + 1} {
				if to >= 0 && to < len(inbox) {
					inbox[to] = append(inbox[to], r.Send(offset+10+i, to, step, 8))
				}
			}
		}
		for rank, r := range job.Ranks {
			r.Now += beforeReceive(rank, step)
			for _, m := range inbox[rank] {
				r.Recv(offset+20, m)
			}
		}
	}
}

func idle(int, int) time.Duration { return 0 }

// A slow rank may be slower by much less than a step takes, amid noise, and far from most who wait.
func TestTheSlowRankOfAStencilComesFirst(t *testing.T) {
	for seed := range uint64(30) {
		random := rand.New(rand.NewPCG(seed, 0))
		ranks := 4 + random.IntN(12)
		slow, extra := 1+random.IntN(ranks-1), time.Duration(2+random.IntN(30))*ms
		job := tracetest.New(t, tracetest.Config{Ranks: ranks})
		chain(job, 40, 0, func(rank, _ int) time.Duration {
			work := 10*ms + time.Duration(random.IntN(int(ms/5)))
			if rank == slow {
				work += extra
			}
			return work
		}, idle)
		r := New(job.Load())
		c, step := r.Causes[0], r.CriticalPath[0]
		if c.Title != fmt.Sprintf("Rank %d is late to Send at main.go:10", slow) || c.Lost < r.total().Waiting*9/10 || slices.Contains(c.Waiters.Ranks, slow) {
			t.Errorf("seed %d, rank %d: %q causes %v of %v", seed, slow, c.Title, c.Lost, r.total().Waiting)
		}
		if step.Line != 10 || step.Doing != Computing || !slices.Contains(step.Ranks, slow) {
			t.Errorf("seed %d: the path is mostly %+v", seed, step)
		}
		var length time.Duration
		for _, step := range r.CriticalPath {
			length += step.OnPath
		}
		if length != r.Duration {
			t.Errorf("seed %d: the path takes %v of %v", seed, length, r.Duration)
		}
	}
}

func TestTheLineNamedIsWhereTheRankDiffersNotWhereItWorksLongest(t *testing.T) {
	job := tracetest.New(t, tracetest.Config{Ranks: 4})
	chain(job, 20, 0, func(int, int) time.Duration { return 30 * ms }, func(rank, _ int) time.Duration {
		if rank == 2 {
			return 5 * ms
		}
		return 0
	})
	if c := New(job.Load()).Causes[0]; c.Title != "Rank 2 is late to Recv at main.go:20" || c.After.Line != 11 {
		t.Errorf("%+v", c)
	}
}

func TestOneLateSendComesFirstThoughItsDelayTravels(t *testing.T) {
	job := tracetest.New(t, tracetest.Config{Ranks: 12})
	chain(job, 30, 0, func(rank, step int) time.Duration {
		if rank == 3 && step == 7 {
			return 21 * ms
		}
		return ms
	}, idle)
	r := New(job.Load())
	if c := r.Causes; len(c) != 1 || c[0].Title != "Rank 3 is late to Send at main.go:10" || c[0].Lost.Round(ms) != 11*20*ms || c[0].Worst.CauseRank != 3 {
		t.Errorf("%+v", c)
	}
	if origin := r.Findings[0].Origin; origin == nil || origin.Rank != 3 {
		t.Errorf("%+v", r.Findings[0])
	}
}

func TestRanksThatAreLateByTurnsAreSaidToBe(t *testing.T) {
	job := tracetest.New(t, tracetest.Config{Ranks: 4})
	job.Barrier(1)
	for step := range 8 {
		job.Ranks[step%4].Now += 10 * ms
		job.Barrier(5)
	}
	if c := New(job.Load()).Causes[0]; c.Title != "Ranks 0-3 are late to Barrier at main.go:5" || !strings.Contains(c.Summary[2], "by turns") {
		t.Errorf("%+v", c)
	}
}

// These are traces of test/capi/testdata/planted.c.
func TestPlantedFaultsOfCComeFirst(t *testing.T) {
	for dir, want := range map[string]string{
		"testdata/slow-rank-c":   "Rank 2 is late to MPI_Ineighbor_alltoall at planted.c:22",
		"testdata/late-sender-c": "Rank 1 is late to MPI_Send at planted.c:28",
	} {
		loaded, err := analyze.Load(dir, analyze.Options{})
		if err != nil {
			t.Fatal(err)
		}
		if got := New(loaded).Causes[0].Title; got != want {
			t.Errorf("%q, not %q", got, want)
		}
	}
}

func TestAComparisonFollowsLinesThatHaveMoved(t *testing.T) {
	run := func(offset int, slow time.Duration) *Report {
		job := tracetest.New(t, tracetest.Config{Ranks: 4})
		chain(job, 10, offset, func(rank, _ int) time.Duration {
			if rank == 2 {
				return slow
			}
			return 10 * ms
		}, idle)
		return New(job.Load())
	}
	r := run(100, 15*ms)
	r.Compare(run(0, 30*ms), "old")
	var got []string
	for _, c := range r.Comparison.Changes {
		got = append(got, fmt.Sprint(c.What, " ", c.Line, ": ", c.OnPath.Before.Round(ms), " to ", c.OnPath.After.Round(ms)))
	}
	if want := []string{"computing before Send 110: 300ms to 150ms", "in Recv 120: 0s to 0s"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if text := written(t, r.WriteText); !strings.Contains(text, "Compared with old:\nThe run took 150 ms against 300 ms: 50.0% less.") {
		t.Error(text)
	}
	if r.Compare(r, "itself"); len(r.Comparison.Changes) > 0 {
		t.Errorf("it differs from itself: %+v", r.Comparison.Changes)
	}
}

func TestEfficiencyCountsNeitherALateStartNorAMissingRank(t *testing.T) {
	job := tracetest.New(t, tracetest.Config{Ranks: 3})
	job.Ranks[1].Now = 30 * ms
	for _, rank := range job.Ranks {
		rank.Compute("solve", 10*ms)
	}
	job.Close()
	if err := os.Remove(filepath.Join(job.Dir, "rank-2.nvtrace")); err != nil {
		t.Fatal(err)
	}
	loaded, err := analyze.Load(job.Dir, analyze.Options{})
	if err != nil {
		t.Fatal(err)
	}
	r := New(loaded)
	if err := r.Replay(replay.Options{}); err != nil {
		t.Fatal(err)
	}
	if e := r.Efficiency; fmt.Sprintf("%.2f %.2f", e.LoadBalance, e.Serialization) != "1.00 0.25" {
		t.Errorf("%+v", e)
	}
}

func TestEachLossOfEfficiencyHasItsFactor(t *testing.T) {
	for name, c := range map[string]struct {
		work   [2][2]time.Duration // by step and rank
		flight time.Duration
		want   string
	}{
		"one rank has more":       {[2][2]time.Duration{{10 * ms, 20 * ms}, {10 * ms, 20 * ms}}, 0, "0.75 = 0.75 1.00 1.00"},
		"the ranks take turns":    {[2][2]time.Duration{{10 * ms, 0}, {0, 10 * ms}}, 0, "0.50 = 1.00 0.50 1.00"},
		"data takes long to move": {[2][2]time.Duration{{10 * ms, 10 * ms}, {10 * ms, 10 * ms}}, 30 * ms, "0.25 = 1.00 1.00 0.25"},
	} {
		job := tracetest.New(t, tracetest.Config{Ranks: 2})
		job.Barrier(3) // a trace begins with its first record
		for step := range 6 {
			var sent [2]*tracetest.Message
			for i, rank := range job.Ranks {
				rank.Now += c.work[step%2][i]
				sent[i] = rank.Send(1, 1-i, 0, 8)
				sent[i].Delay(c.flight)
			}
			for i, rank := range job.Ranks {
				rank.Recv(2, sent[1-i])
			}
		}
		r := New(job.Load())
		if err := r.Replay(replay.Options{}); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if e := r.Efficiency; fmt.Sprintf("%.2f = %.2f %.2f %.2f", e.Parallel, e.LoadBalance, e.Serialization, e.Transfer) != c.want {
			t.Errorf("%s: %+v, want %s", name, e, c.want)
		}
	}
}
