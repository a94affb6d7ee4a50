package report

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/navette-mpi/navette/internal/trace/analyze"
	"github.com/navette-mpi/navette/internal/trace/format"
	"github.com/navette-mpi/navette/internal/trace/tracetest"
)

const ms = time.Millisecond

var update = flag.Bool("update", false, "rewrite testdata/summary.txt")

func brief(findings []Finding) (lines []string) {
	for _, f := range findings {
		lines = append(lines, fmt.Sprintf("%s %v: %v at %d, %v at %d", f.Kind, f.Lost.Round(ms), f.Where.Ranks, f.Where.Line, f.Cause.Ranks, f.Cause.Line))
	}
	return lines
}

// waitFor is a Wait for requests whose messages have come.
func waitFor(r *tracetest.Rank, class format.Class, requests ...tracetest.Request) {
	const line = 3
	span := r.Enter("Wait", class, line, analyze.None, analyze.None)
	for _, request := range requests {
		r.Notice(request)
	}
	r.Leave(span)
}

func TestFindings(t *testing.T) {
	type ranks = []*tracetest.Rank
	// overlap has rank 0 compute for 50 ms with a complete receive.
	overlap := func(r ranks) tracetest.Request {
		m := r[1].Send(1, 0, 0, 8)
		request := r[0].Irecv(2, m)
		r[0].Deliver(m, request)
		r[0].Now += 50 * ms
		return request
	}
	for name, c := range map[string]struct {
		program func(*tracetest.Job, ranks)
		want    []string
	}{
		"balanced": {func(j *tracetest.Job, _ ranks) { j.Ring(50, func(int, int) time.Duration { return ms }) }, nil},
		"late sender": {func(_ *tracetest.Job, r ranks) {
			r[2].Now = 50 * ms
			r[0].Recv(2, r[2].Send(1, 0, 0, 8))
		}, []string{"late-sender 50ms: [0] at 2, [2] at 1"}},
		"a loss under a hundredth of the run": {func(_ *tracetest.Job, r ranks) {
			r[2].Now = 50 * ms
			r[0].Recv(2, r[2].Send(1, 0, 0, 8))
			r[0].Compute("long", 6*time.Second)
		}, nil},
		"the latest of several senders": {func(_ *tracetest.Job, r ranks) {
			r[1].Now, r[2].Now = 20*ms, 50*ms
			a, b := r[1].Send(1, 0, 0, 8), r[2].Send(2, 0, 0, 8)
			first, second := r[0].Irecv(3, a), r[0].Irecv(3, b)
			span := r[0].Enter("Waitall", format.Wait, 4, analyze.None, analyze.None)
			r[0].Deliver(a, first)
			r[0].Deliver(b, second)
			r[0].Notice(first)
			r[0].Notice(second)
			r[0].Leave(span)
		}, []string{"late-sender 50ms: [0] at 4, [2] at 2"}},
		"a probe that waits": {func(_ *tracetest.Job, r ranks) {
			r[1].Now = 50 * ms
			m, span := r[1].Send(1, 0, 0, 8), r[0].Enter("Probe", format.Receive, 2, 1, 0)
			r[0].Queue(m)
			r[0].Leave(span)
			r[0].Recv(3, m)
		}, []string{"late-sender 50ms: [0] at 2, [1] at 1"}},
		"late receiver": {func(_ *tracetest.Job, r ranks) {
			m := r[0].SendUntil(1, 1, 0, 1<<20, 50*ms)
			r[1].Queue(m)
			r[1].Now = 50 * ms
			r[1].Recv(2, m)
		}, []string{"late-receiver 50ms: [0] at 1, [1] at 2"}},
		"a late receiver that holds nobody up": {func(_ *tracetest.Job, r ranks) {
			m := r[0].Send(1, 1, 0, 8)
			r[1].Queue(m)
			r[1].Now = 50 * ms
			r[1].Recv(2, m)
		}, nil},
		"imbalance, ranked by time": {func(j *tracetest.Job, r ranks) {
			r[0].Now += 10 * ms
			j.Barrier(1)
			r[1].Now += 50 * ms
			j.Barrier(2)
		}, []string{"collective-imbalance 100ms: [0 2] at 2, [1] at 2", "collective-imbalance 20ms: [1 2] at 1, [0] at 1"}},
		"a broadcast waits for its root only": {func(_ *tracetest.Job, r ranks) {
			for rank, times := range [][2]time.Duration{{20 * ms, 20 * ms}, {0, 20 * ms}, {90 * ms, 90 * ms}} {
				r[rank].Now = times[0]
				span := r[rank].Enter("Bcast", format.Collective, 1, 0, analyze.None)
				r[rank].Now = times[1]
				r[rank].Leave(span)
			}
		}, []string{"collective-imbalance 20ms: [1] at 1, [0] at 1"}},
		"build-up": {func(_ *tracetest.Job, r ranks) {
			var messages []*tracetest.Message
			for range 300 {
				messages = append(messages, r[1].Send(1, 0, 0, 8))
				r[0].Queue(messages[len(messages)-1])
			}
			for _, m := range messages {
				r[0].Recv(2, m)
			}
		}, []string{"unexpected-queue 0s: [0] at 2, [1] at 1"}},
		"overlap that holds nobody up": {func(_ *tracetest.Job, r ranks) { waitFor(r[0], format.Wait, overlap(r)) }, nil},
		"slow notice while others wait": {func(j *tracetest.Job, r ranks) {
			waitFor(r[0], format.Wait, overlap(r))
			r[1].Now, r[2].Now = 20*ms, 30*ms
			j.Barrier(4)
		}, []string{"collective-imbalance 50ms: [1 2] at 4, [0] at 4", "slow-notice 30ms: [0] at 3, [0] at 2"}},
		"a wait that a collective prolongs": {func(_ *tracetest.Job, r ranks) {
			r[2].Now, r[2].Internal = 50*ms, true
			m, step := r[1].Send(1, 0, 0, 8), r[2].Send(2, 0, 0, 8)
			request, collective := r[0].Irecv(3, m), r[0].Irecv(4, step)
			span := r[0].Enter("Waitall", format.Wait, 5, analyze.None, analyze.None)
			r[0].Deliver(m, request)
			r[0].Deliver(step, collective)
			r[0].Notice(request)
			r[0].Leave(span)
		}, nil},
		"polling too seldom": {func(_ *tracetest.Job, r ranks) {
			m := r[1].Send(1, 0, 0, 8)
			request := r[0].Irecv(2, m)
			waitFor(r[0], format.Test)
			r[0].Deliver(m, request)
			r[0].Now += 50 * ms
			waitFor(r[0], format.Test, request)
		}, []string{"slow-notice 50ms: [0] at 3, [0] at 2"}},
	} {
		t.Run(name, func(t *testing.T) {
			job := tracetest.New(t, tracetest.Config{Ranks: 3})
			c.program(job, job.Ranks)
			if got := brief(New(job.Load()).Findings); !slices.Equal(got, c.want) {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func slowRing(t *testing.T, config tracetest.Config, slow int) *tracetest.Job {
	job := tracetest.New(t, config)
	job.Ring(4, func(rank, _ int) time.Duration {
		if rank == slow {
			return 30 * ms
		}
		return 10 * ms
	})
	return job
}

func written(t *testing.T, write func(io.Writer) error) string {
	var b strings.Builder
	if err := write(&b); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func TestTheSummaryOfAThousandRanks(t *testing.T) {
	got := written(t, New(slowRing(t, tracetest.Config{Ranks: 1000, PerProcess: 50, Program: "ring"}, 617).Load()).WriteText)
	if *update {
		if err := os.WriteFile("testdata/summary.txt", []byte(got), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	if want, err := os.ReadFile("testdata/summary.txt"); err != nil || got != string(want) {
		t.Errorf("%v:\n%s", err, got)
	}
}

// contains reports whether every value of old is still in current.
func contains(current, old any) bool {
	switch old := old.(type) {
	case map[string]any:
		object, _ := current.(map[string]any)
		for key, value := range old {
			if !contains(object[key], value) {
				return false
			}
		}
		return true
	case []any:
		list, isList := current.([]any)
		return isList && slices.EqualFunc(list, old, contains)
	}
	return reflect.DeepEqual(current, old)
}

func TestJSONKeepsFormat1(t *testing.T) {
	text := written(t, New(slowRing(t, tracetest.Config{Ranks: 2, Program: "ring"}, 1).Load()).WriteJSON)
	kept, err := os.ReadFile("testdata/format1.json")
	var current, old any
	if err := errors.Join(err, json.Unmarshal(kept, &old), json.Unmarshal([]byte(text), &current)); err != nil || !contains(current, old) {
		t.Errorf("%v:\n%s", err, text)
	}
}

// testdata/release1 has what release 9e08f0e recorded, and the figures that it reported.
func TestATraceOfTheFirstReleaseOpensWhole(t *testing.T) {
	loaded, err := analyze.Load("testdata/release1", analyze.Options{})
	if err != nil {
		t.Fatal(err)
	}
	r := New(loaded)
	kept, err := os.ReadFile("testdata/release1/reported.json")
	var current, old any
	if err := errors.Join(err, json.Unmarshal(kept, &old), json.Unmarshal([]byte(written(t, r.WriteJSON)), &current)); err != nil || !contains(current, old) {
		t.Errorf("%v:\n%v", err, current)
	}
	if r.Causes[0].Title != "Rank 2 is late to Sendrecv at main.go:20" || r.Messages.Count != 20 || r.Messages.InternalCount != 144 {
		t.Errorf("%q; %+v", r.Causes[0].Title, r.Messages)
	}
}

func TestAKilledRunSaysWhereItWas(t *testing.T) {
	job := slowRing(t, tracetest.Config{Ranks: 2}, 1)
	for _, r := range job.Ranks {
		r.Enter("Recv", format.Receive, 77, 0, 0)
	}
	if text := written(t, New(job.Load()).WriteText); !strings.Contains(text, "The trace of ranks 0-1 ends inside Recv at main.go:77.") {
		t.Error(text)
	}
}

const hostile = "</script><img src=x onerror=document.title='taken'>/*data*/\x1b]0;x\a\n\""

func TestNamesStayTextAndModelledTimeIsLabelled(t *testing.T) {
	job := slowRing(t, tracetest.Config{Ranks: 2, Modelled: true, Program: hostile, File: "/src/\x1b[2J\n<img>.go"}, 1)
	job.Ranks[0].Compute(hostile, ms)
	r := New(job.Load())
	r.Compare(New(slowRing(t, tracetest.Config{Ranks: 2, Program: hostile}, 0).Load()), analyze.Printable(hostile))
	for name, write := range map[string]func(io.Writer) error{"text": r.WriteText, "JSON": r.WriteJSON, "HTML": r.WriteHTML} {
		text := written(t, write)
		if strings.ContainsAny(text, "\x1b\a") || !strings.Contains(text, "onerror") || name != "text" && strings.Contains(text, "<img") {
			t.Errorf("%s holds a live name:\n%s", name, text)
		}
		if !strings.Contains(text, "All times are modelled") && !strings.Contains(text, `"modelled": true`) {
			t.Errorf("%s does not say that its times are modelled", name)
		}
	}
}

func TestALongTimelineIsMergedWithoutLosingTime(t *testing.T) {
	loaded := &analyze.Trace{Sites: []analyze.Site{{Name: "Test"}}, Roles: make([]analyze.Role, 1), Ranks: make([]analyze.Rank, 1), Duration: 3 * mostSpans * 100}
	for i := range time.Duration(3 * mostSpans) {
		loaded.Ranks[0].Calls = append(loaded.Ranks[0].Calls, analyze.Call{Start: 100 * i, End: 100*i + 30})
	}
	p := page{Duration: loaded.Duration}
	p.addRows(New(loaded), []bool{true})
	var calls, busy int64
	for span := range slices.Chunk(p.Rows[0].Spans, 6) {
		calls, busy = calls+span[3], busy+span[4]
	}
	if n := len(p.Rows[0].Spans) / 6; n > mostSpans || calls != 3*mostSpans || busy != 30*calls || len(p.Omitted) != 1 {
		t.Errorf("%d spans hold %d calls of %d ns; %q", n, calls, busy, p.Omitted)
	}
}

func TestADenseMatrixIsSummedInGroups(t *testing.T) {
	var matrix []Pair
	for i := range int32(300 * 300) {
		matrix = append(matrix, Pair{i / 300, i % 300, Traffic{Count: 1, Bytes: 8}})
	}
	var p page
	if p.addCells(matrix); p.Group != 2 || len(p.Cells) != 6*150*150 || !slices.Equal(p.Cells[6:12], []int64{0, 1, 4, 32, 0, 0}) {
		t.Errorf("groups of %d, %d values", p.Group, len(p.Cells))
	}
}
