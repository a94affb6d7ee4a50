package analyze_test

import (
	"bytes"
	"encoding/json"
	"io"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/navette-mpi/navette/internal/trace/analyze"
	"github.com/navette-mpi/navette/internal/trace/export"
	"github.com/navette-mpi/navette/internal/trace/format"
	"github.com/navette-mpi/navette/internal/trace/report"
	"github.com/navette-mpi/navette/internal/trace/tracetest"
)

// FuzzOutputs reads well-formed files whose records come in no sensible order.
func FuzzOutputs(f *testing.F) {
	for seed := range byte(20) {
		script := make([]byte, 200<<(seed%6))
		_, _ = rand.NewChaCha8([32]byte{seed}).Read(script)
		f.Add(script)
	}
	f.Add([]byte{})
	f.Fuzz(func(t *testing.T, script []byte) {
		job := tracetest.New(t, tracetest.Config{Ranks: 3, PerProcess: 2})
		var open [3][]format.Span
		for ; len(script) >= 4; script = script[4:] {
			kind, number, a, b := format.Kind(script[0]%24), int(script[1]%3), int(script[2]), int(script[3])
			r := job.Ranks[number]
			r.Now += time.Duration(b-40) << (script[1] % 16)
			switch spans := open[number]; {
			case kind < format.Enter:
				r.Writer.Event(r.Now, &format.Event{
					Kind: kind, Rank: number, Send: a&1 != 0, Request: uint64(a >> 1 % 3), Peer: a>>3%5 - 1, Tag: a >> 7, Bytes: b - 9,
				})
			case kind == format.ClockOffset:
				r.Writer.ClockOffset(r.Now, time.Duration(a-128)<<(b%30))
			case kind%2 == 1:
				open[number] = append(spans, r.Enter("Call", format.Class(a)%(format.Region+1), 1, b%5-1, a>>7))
			case len(spans) > 0:
				r.Leave(spans[a%len(spans)])
				open[number] = append(spans[:a%len(spans)], spans[a%len(spans)+1:]...)
			}
		}
		checkOutputs(t, job.Load())
	})
}

func checkOutputs(t *testing.T, loaded *analyze.Trace) {
	for _, m := range loaded.Messages {
		if m.Arrived != analyze.Never && m.Arrived < m.Send.Start {
			t.Errorf("arrived before it left: %+v", m)
		}
	}
	r := report.New(loaded)
	var summary, perfetto bytes.Buffer
	for _, err := range []error{
		r.WriteText(io.Discard), r.WriteHTML(io.Discard), r.WriteJSON(&summary),
		export.Perfetto(&perfetto, loaded, nil), export.Paraver(io.Discard, io.Discard, io.Discard, loaded, nil),
	} {
		if err != nil {
			t.Error(err)
		}
	}
	if !json.Valid(summary.Bytes()) || !json.Valid(perfetto.Bytes()) {
		t.Error("invalid JSON")
	}
}
