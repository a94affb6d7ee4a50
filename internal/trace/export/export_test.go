package export

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/navette-mpi/navette/internal/trace/analyze"
	"github.com/navette-mpi/navette/internal/trace/format"
	"github.com/navette-mpi/navette/internal/trace/tracetest"
)

const (
	awkward        = "a\"b\\\nEVENT_TYPE\r\x1b[0m"
	awkwardSpelled = `a"b\\nEVENT_TYPE\r\x1b[0m`
)

// sample has a late receive, overlapping regions, an unreceived message and a ring.
func sample(t *testing.T, modelled bool) *analyze.Trace {
	job := tracetest.New(t, tracetest.Config{Ranks: 3, Modelled: modelled})
	first, second := job.Ranks[0], job.Ranks[1]
	first.Now, second.Now = 0, 2000
	m := first.SendUntil(1, 1, 9, 4096, 5000)
	second.Queue(m)
	second.Now = 4900
	second.Recv(2, m)
	outer := first.Enter(awkward, format.Region, 3, analyze.None, analyze.None)
	first.Compute("inner", time.Microsecond)
	crossing := first.Enter("crossing", format.Region, 4, analyze.None, analyze.None)
	first.Leave(outer)
	first.Leave(crossing)
	first.Send(5, 2, 99, 1)
	job.Ring(3, func(rank, _ int) time.Duration { return time.Duration(rank+1) * time.Microsecond })
	return job.Load()
}

type event struct {
	Ph, Name     string
	Pid, Tid, ID int
	Ts, Dur      float64
	Args         map[string]any
}

func (e event) start() int { return int(math.Round(e.Ts * 1000)) }
func (e event) end() int   { return e.start() + int(math.Round(e.Dur*1000)) }

func perfettoEvents(t *testing.T, loaded *analyze.Trace) map[string][]event {
	var out bytes.Buffer
	var file struct{ TraceEvents []event }
	if err := errors.Join(Perfetto(&out, loaded, nil), json.Unmarshal(out.Bytes(), &file)); err != nil {
		t.Fatal(err)
	}
	byPhase := map[string][]event{}
	for _, e := range file.TraceEvents {
		byPhase[e.Ph] = append(byPhase[e.Ph], e)
	}
	return byPhase
}

func TestPerfettoSlicesNestAndKeepTheirNames(t *testing.T) {
	all, thread := perfettoEvents(t, sample(t, false))["X"], map[string]int{}
	for _, a := range all {
		thread[a.Name] = a.Tid
		for _, b := range all {
			if a.Tid == b.Tid && (a.Pid != b.Pid || a.start() < b.start() && b.start() < a.end() && a.end() < b.end()) {
				t.Errorf("%+v crosses %+v", a, b)
			}
		}
	}
	if outer := thread[awkwardSpelled]; outer == 0 || thread["inner"] != outer {
		t.Errorf("threads: %v", thread)
	}
}

func TestPerfettoArrowsJoinSendsToReceives(t *testing.T) {
	events := perfettoEvents(t, sample(t, false))
	inside := func(end event, call string) bool {
		return slices.ContainsFunc(events["X"], func(e event) bool {
			return e.Name == call && e.Tid == end.Tid && e.start() <= end.start() && end.start() < e.end()
		})
	}
	if len(events["s"]) != 10 || len(events["f"]) != 10 {
		t.Fatalf("%d starts, %d ends", len(events["s"]), len(events["f"]))
	}
	for i, from := range events["s"] {
		if to := events["f"][i]; to.ID != from.ID || to.Ts <= from.Ts || to.Pid != from.Pid%3+1 || !inside(from, "Send") || !inside(to, "Recv") {
			t.Errorf("from %+v to %+v", from, to)
		}
	}
}

func TestPerfettoCountsQueues(t *testing.T) {
	var depths []any
	for _, e := range perfettoEvents(t, sample(t, false))["C"] {
		if e.Name == "unexpected queue" {
			depths = append(depths, e.Pid, e.start(), e.Args["depth"])
		}
	}
	if !slices.Equal(depths, []any{2, 2000, 1.0, 2, 4900, 0.0}) {
		t.Error(depths)
	}
}

func paraverFiles(t *testing.T, loaded *analyze.Trace) (prv []string, pcf, row string) {
	var files [3]strings.Builder
	if err := Paraver(&files[0], &files[1], &files[2], loaded, nil); err != nil {
		t.Fatal(err)
	}
	return strings.Split(strings.TrimSuffix(files[0].String(), "\n"), "\n"), files[1].String(), files[2].String()
}

func TestParaverRecords(t *testing.T) {
	loaded := sample(t, false)
	prv, pcf, row := paraverFiles(t, loaded)
	if !strings.HasSuffix(prv[0], "):"+strconv.Itoa(int(loaded.Duration))+"_ns:1(3):1:3(1:1,1:1,1:1),1") || prv[1] != "c:1:1:3:1:2:3" {
		t.Errorf("header %q", prv[:2])
	}
	for _, want := range []string{
		"3:0:1:1:1:0:5000:0:1:2:1:4900:5000:4096:9", // logical and physical times
		"1:0:1:1:1:0:5200:4",
		"2:0:1:1:1:0:50000001:1:80000001:1",
		"2:0:1:2:1:2000:90000001:11:90000004:1",
	} {
		if !slices.Contains(prv, want) {
			t.Errorf("no record %s", want)
		}
	}
	last, stateEnds := 0, map[string]string{}
	for _, line := range prv[2:] {
		fields := strings.Split(line, ":")
		at, _ := strconv.Atoi(fields[5])
		if at < last {
			t.Fatalf("%s is out of order", line)
		}
		if last = at; fields[0] == "1" {
			if end, known := stateEnds[fields[3]]; known && end != fields[5] {
				t.Errorf("%s follows a state that ended at %s", line, end)
			}
			stateEnds[fields[3]] = fields[6]
		}
	}
	if !strings.Contains(pcf, "\n1000 "+strings.Replace(awkwardSpelled, "[", "(", 1)+"\n") || !strings.Contains(pcf, "\n8 MPI_Barrier\n") || !strings.Contains(row, "SIZE 3\nrank 0\nrank 1\n") {
		t.Errorf("%s\n%s", pcf, row)
	}
}

func TestModelledTimeIsLabelled(t *testing.T) {
	for _, modelled := range []bool{false, true} {
		loaded := sample(t, modelled)
		prv, pcf, row := paraverFiles(t, loaded)
		for i, text := range []string{prv[2], pcf, row, perfettoEvents(t, loaded)["M"][0].Args["name"].(string)} {
			if strings.Contains(text, "modelled") != modelled {
				t.Errorf("output %d, modelled %v: %s", i, modelled, text)
			}
		}
	}
}

func TestAFailedWriteIsReturned(t *testing.T) {
	reader, closed := io.Pipe()
	reader.Close()
	loaded := sample(t, false)
	for i, err := range []error{
		Perfetto(closed, loaded, nil), Paraver(closed, io.Discard, io.Discard, loaded, nil),
		Paraver(io.Discard, closed, io.Discard, loaded, nil), Paraver(io.Discard, io.Discard, closed, loaded, nil),
	} {
		if !errors.Is(err, io.ErrClosedPipe) {
			t.Errorf("output %d: %v", i, err)
		}
	}
}
