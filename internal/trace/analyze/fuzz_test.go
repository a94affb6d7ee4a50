package analyze_test

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/navette-mpi/navette/internal/trace/analyze"
	"github.com/navette-mpi/navette/internal/trace/export"
	"github.com/navette-mpi/navette/internal/trace/format"
	"github.com/navette-mpi/navette/internal/trace/replay"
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
		var parts [3][]format.PartID
		for ; len(script) >= 4; script = script[4:] {
			kind, number, a, b := format.Kind(script[0]%30), int(script[1]%3), int(script[2]), int(script[3])
			r := job.Ranks[number]
			r.Now += time.Duration(b-40) << (script[1] % 16)
			switch spans := open[number]; {
			case kind < format.Enter:
				r.Writer.Event(r.Now, &format.Event{
					Kind: kind, Rank: number, Send: a&1 != 0, Request: uint64(a >> 1 % 3), Peer: a>>3%5 - 1, Tag: a >> 7, Bytes: b - 9,
				})
			case kind == format.ClockOffset:
				r.Writer.ClockOffset(r.Now, time.Duration(a-128)<<(b%30))
			case kind == format.PartStart, kind == format.PartStart+3:
				parts[number] = append(parts[number], r.Writer.StartPart(r.Now, &format.Part{
					Operation: format.Operation(a) % (format.Unknown + 1), Blocking: b&1 != 0, Rank: number, Leader: b >> 7, RemoteLeader: b>>5&3 - 1,
					Size: 3, Member: (number + a>>7) % 3, Root: b%5 - 1, SendBytes: a, Sends: []format.Block{{Peer: b % 4}}, Receives: []format.Block{{Peer: a % 4}},
				}))
			case kind == format.PartComplete && len(parts[number]) > 0:
				r.Writer.CompletePart(r.Now, parts[number][a%len(parts[number])])
			case kind == format.PartNotice && len(parts[number]) > 0:
				r.Writer.NoticePart(r.Now, parts[number][a%len(parts[number])])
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

// FuzzDamage changes a byte in a real run's file, and cuts it. With mend set it makes
// the checksum agree, so that the damage reaches the records.
func FuzzDamage(f *testing.F) {
	for seed := range uint16(12) {
		f.Add(uint8(seed), 100+97*seed, uint8(1+20*seed), 40*seed, seed%4 != 0)
	}
	f.Fuzz(func(t *testing.T, file uint8, at uint16, flip uint8, cut uint16, mend bool) {
		dir := t.TempDir()
		if err := os.CopyFS(dir, os.DirFS([]string{"../report/testdata/late-sender-c", "../report/testdata/release1"}[file>>2&1])); err != nil {
			t.Fatal(err)
		}
		path := filepath.Join(dir, fmt.Sprintf("rank-%d.nvtrace", file%4))
		data := must(os.ReadFile(path))
		const preamble, head = 12, 12
		body := preamble + head + int(binary.LittleEndian.Uint32(data[preamble:])) // the header stays, or the job could grow huge
		if !mend {
			body = 0
		}
		data[body+int(at)%(len(data)-body)] ^= flip
		for rest, table := data[body:], crc32.MakeTable(crc32.Castagnoli); mend && len(rest) >= head; {
			end := min(head+int(binary.LittleEndian.Uint32(rest)), len(rest))
			binary.LittleEndian.PutUint32(rest[4:], crc32.Checksum(rest[head:end], table))
			binary.LittleEndian.PutUint32(rest[8:], crc32.Checksum(rest[:8], table))
			rest = rest[end:]
		}
		if err := os.WriteFile(path, data[:len(data)-int(cut)%len(data)], 0o666); err != nil {
			t.Fatal(err)
		}
		loaded, err := analyze.Load(dir, analyze.Options{AllSteps: true})
		if err != nil {
			t.Fatal(err)
		}
		if !mend && (flip != 0 || int(cut)%len(data) != 0) && len(loaded.Warnings) == 0 {
			t.Error("there is no warning")
		}
		checkOutputs(t, loaded)
	})
}

func checkOutputs(t *testing.T, loaded *analyze.Trace) {
	for _, m := range loaded.Messages {
		if m.Arrived != analyze.Never && m.Arrived < m.Send.Start {
			t.Errorf("arrived before it left: %+v", m)
		}
	}
	r := report.New(loaded)
	r.Compare(r, "itself")
	_ = r.Replay(replay.Options{}) // it may refuse, and must end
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
