package export

import (
	"bufio"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/navette-mpi/navette/internal/trace/analyze"
	"github.com/navette-mpi/navette/internal/trace/format"
)

// States, the types of calls and their values have Extrae's numbers, so that Paraver's stock views work.
const (
	stateRunning          = 1
	stateImmediateReceive = 11
	stateSendReceive      = 16

	typePointToPoint = 50000001
	typeCollective   = 50000002
	typeOther        = 50000003
	typeOneSided     = 50000004
	typeFile         = 50000005
	typeLine         = 80000001

	typeStep   = 90000001
	typeBytes  = 90000002
	typeQueue  = 90000003 // plus the queue
	typeRegion = 90000100 // plus the track

	firstOwnValue = 1000
)

var states = [...]struct{ name, colour string }{
	{"Idle", "235,238,242"}, {"Running", "40,90,200"}, {"Not created", "255,255,255"},
	{"Waiting for a message", "220,50,40"}, {"Blocking send", "230,90,170"}, {"Synchronisation", "150,30,30"},
	{"Test or probe", "60,170,80"}, {"Fork or join", "230,210,60"}, {"Wait", "240,110,60"},
	{"Blocked", "20,110,60"}, {"Immediate send", "170,90,220"}, {"Immediate receive", "110,110,190"},
	{"I/O", "160,160,40"}, {"Group communication", "250,160,30"}, {"Tracing off", "60,200,190"},
	{"Other", "170,180,190"}, {"Send and receive", "110,70,40"},
}

var ofClass = map[format.Class]label{
	format.Other:           {state: 15, kind: typeOther},
	format.Send:            {state: 4, kind: typePointToPoint},
	format.Receive:         {state: 3, kind: typePointToPoint},
	format.Start:           {state: 10, kind: typePointToPoint},
	format.Wait:            {state: 8, kind: typePointToPoint},
	format.Test:            {state: 6, kind: typePointToPoint},
	format.Collective:      {state: 13, kind: typeCollective},
	format.CollectiveStart: {state: 13, kind: typeCollective},
	format.OneSided:        {state: 15, kind: typeOneSided},
	format.FileAccess:      {state: 12, kind: typeFile},
	format.Region:          {kind: typeRegion},
}

var usualValues = map[string]int64{
	"Send": 1, "Recv": 2, "Isend": 3, "Irecv": 4, "Wait": 5, "Waitall": 6, "Bcast": 7, "Barrier": 8, "Reduce": 9,
	"Allreduce": 10, "Alltoall": 11, "Alltoallv": 12, "Gather": 13, "Gatherv": 14, "Scatter": 15, "Scatterv": 16,
	"Allgather": 17, "Allgatherv": 18, "Comm_create": 21, "Comm_dup": 22, "Comm_split": 23, "Comm_free": 25,
	"Scan": 30, "Init": 31, "Finalize": 32, "Bsend": 33, "Ssend": 34, "Rsend": 35, "Test": 39, "Cancel": 40, "Sendrecv": 41,
}

// A label is how a site appears: a state, and the type and value of an event.
type label struct{ state, kind, value int64 }

type labels struct {
	ofSite []label
	names  map[int64]map[int64]string // by type and value
}

func newLabels(t *analyze.Trace) labels {
	l := labels{names: map[int64]map[int64]string{}}
	own := map[string]int64{}
	for _, site := range t.Sites {
		label, name := ofClass[site.Class], site.Name
		if site.Class != format.Region {
			call := strings.TrimPrefix(name, "MPI_")
			name, label.value = "MPI_"+call, usualValues[call]
			switch call {
			case "Irecv":
				label.state = stateImmediateReceive
			case "Sendrecv":
				label.state = stateSendReceive
			}
		}
		if label.value == 0 {
			if own[name] == 0 {
				own[name] = firstOwnValue + int64(len(own))
			}
			label.value = own[name]
		}
		if l.names[label.kind] == nil {
			l.names[label.kind] = map[int64]string{0: "End"}
		}
		l.names[label.kind][label.value], l.ofSite = name, append(l.ofSite, label)
	}
	return l
}

// unbracket keeps all of a label, since Paraver takes what is in brackets for its short form.
var unbracket = strings.NewReplacer("[", "(", "]", ")")

// writeLabels writes the .pcf file.
func (l *labels) writeLabels(out io.Writer, t *analyze.Trace) error {
	w := bufio.NewWriter(out)
	fmt.Fprint(w, "DEFAULT_OPTIONS\n\nLEVEL THREAD\nUNITS NANOSEC\n\n\nDEFAULT_SEMANTIC\n\nTHREAD_FUNC State As Is\n\n\nSTATES\n")
	for i, state := range states {
		fmt.Fprintf(w, "%d %s\n", i, state.name)
	}
	fmt.Fprint(w, "\n\nSTATES_COLOR\n")
	for i, state := range states {
		fmt.Fprintf(w, "%d {%s}\n", i, state.colour)
	}
	eventType := func(kind int64, name string, values map[int64]string) {
		fmt.Fprintf(w, "\n\nEVENT_TYPE\n0 %d %s%s\n", kind, name, modelledNote(t))
		if len(values) > 0 {
			fmt.Fprintln(w, "VALUES")
		}
		for _, value := range slices.Sorted(maps.Keys(values)) {
			fmt.Fprintf(w, "%d %s\n", value, unbracket.Replace(values[value]))
		}
	}
	for i, name := range []string{"point-to-point", "collective", "other", "one-sided", "I/O"} {
		kind := typePointToPoint + int64(i)
		eventType(kind, "MPI "+name, l.names[kind])
	}
	lines, steps := map[int64]string{0: "End"}, map[int64]string{}
	for i, site := range t.Sites {
		lines[int64(i)+1] = site.Place()
	}
	for i, name := range stepNames {
		steps[int64(i)+1] = name
	}
	eventType(typeLine, "Source line of the call", lines)
	eventType(typeStep, "Inner event", steps)
	eventType(typeBytes, "Bytes of the inner event", nil)
	for i, name := range queueNames {
		eventType(typeQueue+int64(i), "Depth of the "+name, nil)
	}
	levels := 0
	for i := range t.Ranks {
		levels = max(levels, trackCount(t.Ranks[i].Regions))
	}
	for level := range levels {
		eventType(typeRegion+int64(level), fmt.Sprint("Region at level ", level+1), l.names[typeRegion])
	}
	return w.Flush()
}

// writeRows writes the .row file. No name starts a line, where it could pass for a heading.
func writeRows(out io.Writer, t *analyze.Trace) error {
	w := bufio.NewWriter(out)
	fmt.Fprintf(w, "LEVEL NODE SIZE %d\n", len(t.Hosts))
	for _, host := range t.Hosts {
		fmt.Fprintln(w, "host", host)
	}
	fmt.Fprintf(w, "\nLEVEL TASK SIZE %d\n", len(t.Ranks))
	threads := 0
	for i := range t.Ranks {
		fmt.Fprintf(w, "rank %d%s\n", i, modelledNote(t))
		threads += threadCount(&t.Ranks[i])
	}
	fmt.Fprintf(w, "\nLEVEL THREAD SIZE %d\n", threads)
	for i := range t.Ranks {
		fmt.Fprintf(w, "rank %d%s\n", i, modelledNote(t))
		for thread, n := 2, threadCount(&t.Ranks[i]); thread <= n; thread++ {
			fmt.Fprintf(w, "rank %d, thread %d%s\n", i, thread, modelledNote(t))
		}
	}
	return w.Flush()
}
