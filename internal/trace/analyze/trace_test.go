package analyze_test

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/navette-mpi/navette/internal/trace/analyze"
	"github.com/navette-mpi/navette/internal/trace/format"
	"github.com/navette-mpi/navette/internal/trace/tracetest"
)

const us = time.Microsecond

func even(int, int) time.Duration { return 100 * us }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestSendsMeetTheirReceivesInOrder(t *testing.T) {
	for _, perProcess := range []int{1, 2} {
		job := tracetest.New(t, tracetest.Config{Ranks: 2, PerProcess: perProcess})
		receiver, sender := job.Ranks[0], job.Ranks[1]
		a, b, c, d := sender.Send(1, 0, 5, 10), sender.Send(2, 0, 6, 20), sender.Send(3, 0, 5, 30), sender.Send(4, 0, 5, 40)
		receiver.Queue(a)
		receiver.Queue(b)
		receiver.Queue(c)
		receiver.Recv(12, b)
		receiver.Recv(11, a)
		receiver.Recv(13, c)
		receiver.Recv(14, d)
		loaded := job.Load()
		if len(loaded.Messages) != 4 || len(loaded.Warnings) > 0 {
			t.Fatalf("%d messages; %q", len(loaded.Messages), loaded.Warnings)
		}
		for _, m := range loaded.Messages {
			sentAt := loaded.Sites[loaded.Ranks[1].Calls[m.Send.Starter].Site].Line
			takenAt := loaded.Sites[loaded.Ranks[0].Calls[m.Receive.Noticer].Site].Line
			if !m.Whole() || m.Bytes != int64(10*sentAt) || takenAt != sentAt+10 || int(m.Depth) != sentAt%4 {
				t.Errorf("lines %d and %d: %+v", sentAt, takenAt, m)
			}
		}
	}
}

func TestOverlappingCallsTakeTracks(t *testing.T) {
	job := tracetest.New(t, tracetest.Config{Ranks: 1})
	r := job.Ranks[0]
	first, second := r.Enter("Recv", format.Receive, 1, 0, 1), r.Enter("Recv", format.Receive, 2, 0, 2)
	r.Leave(first)
	r.Send(3, 0, 2, 8)
	r.Leave(second)
	loaded := job.Load()
	var tracks []int32
	for _, call := range loaded.Ranks[0].Calls {
		tracks = append(tracks, call.Track)
	}
	if !slices.Equal(tracks, []int32{0, 1, 0}) || loaded.Messages[0].Send.Starter != 2 {
		t.Errorf("tracks %v; %+v", tracks, loaded.Messages[0])
	}
}

func TestARankIsTracedWhileItsProcessLives(t *testing.T) {
	job := tracetest.New(t, tracetest.Config{Ranks: 2})
	for _, r := range job.Ranks {
		r.Writer.Alive(0)
		r.Now = 10 * us
	}
	job.Ranks[0].Send(1, 1, 0, 8)
	job.Ranks[1].Enter("Recv", format.Receive, 2, 0, 1)
	job.Ranks[0].Writer.Alive(50 * us)
	job.Ranks[1].Writer.Alive(70 * us)
	ranks := job.Load().Ranks
	if stuck := ranks[1].Calls[0]; ranks[0].Start != 0 || ranks[0].End != 50*us || !stuck.Unfinished || stuck.End != 70*us {
		t.Errorf("%+v", ranks)
	}
}

// furthestApart returns how far the calls of two traces lie apart at most.
func furthestApart(a, b *analyze.Trace) (most time.Duration) {
	for rank := range a.Ranks {
		for i, call := range a.Ranks[rank].Calls {
			other := b.Ranks[rank].Calls[i]
			most = max(most, (call.Start - other.Start).Abs(), (call.End - other.End).Abs())
		}
	}
	return most
}

func ring(t *testing.T, clock func(int, time.Duration) time.Duration, probed bool) *analyze.Trace {
	job := tracetest.New(t, tracetest.Config{Ranks: 4, Clock: clock})
	probe := func() {
		for i, r := range job.Ranks {
			if probed {
				r.Writer.ClockOffset(clock(i, r.Now), r.Now-clock(i, r.Now))
			}
		}
	}
	probe()
	job.Ring(100, even)
	probe()
	return job.Load()
}

func TestMeasuredOffsetsUndoSkewAndDrift(t *testing.T) {
	skewed := ring(t, func(rank int, now time.Duration) time.Duration {
		return now + time.Duration(rank)*(time.Hour+now/500)
	}, true)
	if apart := furthestApart(skewed, ring(t, nil, false)); apart > 2 || skewed.ClockCorrection != 0 {
		t.Errorf("calls are off by %v after a correction of %v", apart, skewed.ClockCorrection)
	}
}

func TestMessagesAloneUndoSkew(t *testing.T) {
	skewed := ring(t, func(rank int, now time.Duration) time.Duration { return now - time.Duration(rank)*time.Second }, false)
	if apart := furthestApart(skewed, ring(t, nil, false)); apart > 4*tracetest.Latency {
		t.Errorf("calls are off by %v", apart)
	}
}

func TestNoMessageArrivesBeforeItLeft(t *testing.T) {
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 0))
		var offsets, drifts [4]time.Duration
		for i := range offsets {
			offsets[i], drifts[i] = time.Duration(random.IntN(1e6)), time.Duration(random.IntN(41)-20)
		}
		loaded := ring(t, func(rank int, now time.Duration) time.Duration { return now + offsets[rank] + now*drifts[rank]/1000 }, false)
		for _, m := range loaded.Messages {
			// The call must have moved too, and not only the message.
			sending, receiving := loaded.Ranks[m.Send.Rank].Calls[m.Send.Starter], loaded.Ranks[m.Receive.Rank].Calls[m.Receive.Noticer]
			if order := []time.Duration{sending.Start, m.Send.Start, m.Arrived, m.Receive.Complete, receiving.End}; !slices.IsSorted(order) {
				t.Fatalf("seed %d: %v", seed, order)
			}
		}
		for _, r := range loaded.Ranks {
			for i := 1; i < len(r.Calls); i++ {
				if r.Calls[i].Start < r.Calls[i-1].End || r.Calls[i].End < r.Calls[i].Start {
					t.Fatalf("seed %d: %+v follows %+v", seed, r.Calls[i], r.Calls[i-1])
				}
			}
		}
	}
}

func smallRun(t *testing.T) (dir, second string) {
	job := tracetest.New(t, tracetest.Config{Ranks: 3})
	job.Ring(2, even)
	job.Close()
	return job.Dir, filepath.Join(job.Dir, "rank-1.nvtrace")
}

func TestARunWithAFileCutAnywhereOpens(t *testing.T) {
	dir, path := smallRun(t)
	for size := must(os.Stat(path)).Size() - 1; size >= 0; size-- {
		if err := os.Truncate(path, size); err != nil {
			t.Fatal(err)
		}
		loaded, err := analyze.Load(dir, analyze.Options{})
		if err != nil || len(loaded.Warnings) != 1 || !strings.Contains(loaded.Warnings[0], "trace of rank 1") || len(loaded.Ranks[2].Calls) != 6 {
			t.Fatalf("cut at %d: %v, %+v", size, err, loaded)
		}
	}
}

func TestBadFilesAreNamedAndTheOthersRead(t *testing.T) {
	for want, spoil := range map[string]func([]byte) []byte{
		"rank-1.nvtrace is not a Navette trace":                          func([]byte) []byte { return []byte("#Paraver (01/01/2026") },
		"rank-1.nvtrace was written by a newer Navette: it has format 9": func(b []byte) []byte { b[8] = 9; return b },
		"rank-1.nvtrace is damaged at byte":                              func(b []byte) []byte { b[len(b)-20]++; return b },
	} {
		dir, path := smallRun(t)
		if err := os.WriteFile(path, spoil(must(os.ReadFile(path))), 0o666); err != nil {
			t.Fatal(err)
		}
		loaded := must(analyze.Load(dir, analyze.Options{}))
		if !strings.Contains(loaded.Warnings[0], want) || !loaded.Ranks[1].Incomplete || len(loaded.Ranks[2].Calls) != 6 {
			t.Errorf("%q, not %q", loaded.Warnings, want)
		}
	}
}

func TestARunWithAnyByteChangedOpens(t *testing.T) {
	dir, path := smallRun(t)
	data := must(os.ReadFile(path))
	for i := range data {
		data[i] ^= 0x24
		if err := os.WriteFile(path, data, 0o666); err != nil {
			t.Fatal(err)
		}
		data[i] ^= 0x24
		loaded, err := analyze.Load(dir, analyze.Options{})
		if err != nil || !loaded.Incomplete || !strings.Contains(strings.Join(loaded.Warnings, " "), "trace of rank 1") || len(loaded.Ranks[2].Calls) != 6 {
			t.Fatalf("byte %d: %v, %+v", i, err, loaded)
		}
	}
}

func TestWhatPrecedesTheDamageIsKept(t *testing.T) {
	job := tracetest.New(t, tracetest.Config{Ranks: 2})
	job.Ring(3, even)
	if err := job.Ranks[1].Writer.Flush(); err != nil {
		t.Fatal(err)
	}
	job.Ring(3, even)
	job.Close()
	path := filepath.Join(job.Dir, "rank-1.nvtrace")
	data := must(os.ReadFile(path))
	data[len(data)-5]++
	if err := os.WriteFile(path, data, 0o666); err != nil {
		t.Fatal(err)
	}
	loaded := must(analyze.Load(job.Dir, analyze.Options{}))
	if len(loaded.Ranks[0].Calls) != 18 || len(loaded.Ranks[1].Calls) != 9 || !strings.HasPrefix(loaded.Warnings[0], "The trace of rank 1 is missing from 304µs on: ") {
		t.Errorf("%d calls; %q", len(loaded.Ranks[1].Calls), loaded.Warnings)
	}
}

func TestOnlyTheNewestRunIsRead(t *testing.T) {
	dir, _ := smallRun(t)
	must(format.Create(dir, format.Header{Job: 8, WorldSize: 1, Ranks: 1, Program: "new", Origin: time.Now()})).Close()
	loaded := must(analyze.Load(dir, analyze.Options{}))
	if loaded.Program != "new" || !slices.Equal(loaded.Warnings, []string{"Left out 2 of 3 files, which belong to earlier runs."}) {
		t.Errorf("%+v", loaded)
	}
}

func TestPrintable(t *testing.T) {
	if got, want := analyze.Printable("é <a>\\ \x1b[2J\n\xff\u009b\u202e\u2028"), `é <a>\ \x1b[2J\n\xff\u009b\u202e\u2028`; got != want {
		t.Errorf("%s, not %s", got, want)
	}
}

func TestNameRanks(t *testing.T) {
	for want, ranks := range map[string][]int{
		"rank 3":                         {3},
		"ranks 0-2, 7":                   {0, 1, 2, 7},
		"ranks 0, 2, 4, 6, 8 and 2 more": {0, 2, 4, 6, 8, 10, 11},
	} {
		if got := analyze.NameRanks(ranks); got != want {
			t.Errorf("%s, not %s", got, want)
		}
	}
}
