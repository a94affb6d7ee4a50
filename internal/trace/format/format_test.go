package format

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// disk fails once it holds room bytes, unless room is 0.
type disk struct {
	bytes.Buffer
	room int
}

func (d *disk) Write(p []byte) (int, error) {
	if d.room > 0 && d.Len()+len(p) > d.room {
		n, _ := d.Buffer.Write(p[:d.room-d.Len()])
		return n, syscall.ENOSPC
	}
	return d.Buffer.Write(p)
}

func (*disk) Close() error { return nil }

type nowhere struct{}

func (nowhere) Write(p []byte) (int, error) { return len(p), nil }
func (nowhere) Close() error                { return nil }

var (
	header = Header{Job: 0xfeedface12345678, WorldSize: 8, FirstRank: 2, Ranks: 3, Host: "alpha", Program: "heat",
		Origin: time.Unix(1_700_000_000, 5), Modelled: true}
	site = Site{Name: "Send", Class: Send, File: "heat/main.go", Line: 41, Function: "main.step"}
)

func start(t testing.TB, out io.WriteCloser) *Writer {
	w, err := NewWriter(out, header)
	if err != nil {
		t.Fatal(err)
	}
	w.Define(site)
	return w
}

// write makes n seeded records of every kind. The kept sample is write(200).
func write(w *Writer, n int) (records []Record) {
	source := rand.NewPCG(1, 2)
	below := func(limit uint64) int { return int(source.Uint64() % limit) }
	var open []Span
	now := time.Second
	w.Alive(now)
	records = append(records, Record{Time: now, Event: Event{Kind: Alive}})
	for range n {
		now += time.Duration(below(5000) - 100)
		r := Record{Time: now, Event: Event{Kind: Kind(below(uint64(ClockOffset) + 1))}}
		e := Event{
			Kind: r.Kind, Rank: 2 + below(3), Context: uint64(below(4)) * 0x9e3779b97f4a7c80,
			Peer: below(3) - 1, Tag: below(2) << 30, Bytes: below(3) * 1000,
		}
		switch {
		case r.Kind < Enter:
			e.Send, e.Internal, e.Request, e.Source = below(2) == 0, below(2) == 0, source.Uint64()>>below(64), below(3)-1
			r.Event = e
			w.Event(now, &e)
		case r.Kind == Enter:
			r.Event, r.Members = e, below(9)
			r.Span = w.Enter(now, e.Rank, Call{Context: e.Context, Members: r.Members, Peer: e.Peer, Tag: e.Tag, Bytes: e.Bytes})
			open = append(open, r.Span)
		case r.Kind == ClockOffset:
			r.Offset = time.Duration(below(2000) - 1000)
			w.ClockOffset(now, r.Offset)
		case len(open) > 0:
			i := below(uint64(len(open)))
			r.Span = open[i]
			open = slices.Delete(open, i, i+1)
			w.Leave(now, r.Span)
			w.Leave(now, r.Span)
		default:
			continue
		}
		records = append(records, r)
	}
	return records
}

func whole(t testing.TB, n int) ([]byte, []Record) {
	var d disk
	w := start(t, &d)
	records := write(w, n)
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return d.Bytes(), records
}

func read(data []byte) (r *Reader, records []Record, err error) {
	for r, err = NewReader(bytes.NewReader(data)); err == nil; {
		var record Record
		if err = r.Next(&record); err == nil {
			if record.Kind == Enter {
				record.Request, record.Source = 0, 0
			}
			records = append(records, record)
		}
	}
	return r, records, err
}

func expect(t *testing.T, data []byte, want []Record) {
	t.Helper()
	r, got, err := read(data)
	if !errors.Is(err, io.EOF) || !slices.Equal(got, want) {
		t.Fatalf("read %d of %d records, or other ones: %v", len(got), len(want), err)
	}
	if r.Header != header || !slices.Equal(r.Sites, []Site{site}) {
		t.Errorf("header %+v, sites %+v", r.Header, r.Sites)
	}
}

func TestRecordsComeBackAcrossBlocks(t *testing.T) {
	data, want := whole(t, 20000)
	if len(data) < 3*blockSize {
		t.Fatalf("only %d bytes", len(data))
	}
	expect(t, data, want)
}

func TestTheSampleOfFormat1Opens(t *testing.T) {
	data, err := os.ReadFile("testdata/format1.nvtrace")
	if err != nil {
		t.Fatal(err)
	}
	_, want := whole(t, 200)
	expect(t, data, want)
}

func TestAFileCutAnywhereKeepsItsWholeRecords(t *testing.T) {
	data, want := whole(t, 100)
	kept := 0
	for n := range data {
		_, got, err := read(data[:n])
		if !errors.Is(err, ErrCut) || len(got) < kept || !slices.Equal(got, want[:len(got)]) {
			t.Fatalf("cut at %d: %d records after %d: %v", n, len(got), kept, err)
		}
		kept = len(got)
	}
	if kept != len(want) {
		t.Errorf("without its last byte the file has %d of %d records", kept, len(want))
	}
}

func TestEveryChangedByteIsNoticed(t *testing.T) {
	data, _ := whole(t, 50)
	for i := range data {
		want := ErrDamaged
		if i < len(magic) {
			want = ErrForeign
		} else if i < preambleSize {
			want = ErrNewer
		}
		data[i] ^= 0x10
		if _, _, err := read(data); !errors.Is(err, want) {
			t.Fatalf("byte %d: %v, not %v", i, err, want)
		}
		data[i] ^= 0x10
	}
}

func TestAFullDiskStopsTheTraceOnly(t *testing.T) {
	d := disk{room: 100_000}
	w := start(t, &d)
	want := write(w, 20000)
	if err := w.Close(); !errors.Is(err, syscall.ENOSPC) {
		t.Errorf("Close: %v", err)
	}
	if _, got, err := read(d.Bytes()); !errors.Is(err, ErrCut) || len(got) < 1000 || !slices.Equal(got, want[:len(got)]) {
		t.Errorf("%d records: %v", len(got), err)
	}
}

func TestLongNamesAreCut(t *testing.T) {
	var d disk
	w, long := start(t, &d), strings.Repeat("x", 1<<20)
	for range 50 {
		w.Define(Site{Name: long, File: long, Function: long})
	}
	w.Close()
	if r, _, err := read(d.Bytes()); !errors.Is(err, io.EOF) || r.Sites[50].File != long[:maxText] {
		t.Error(err)
	}
}

func call(w *Writer, now time.Duration) {
	span := w.Enter(now, 2, Call{Context: 77, Peer: 1, Bytes: 8})
	w.Event(now+50, &Event{Rank: 2, Request: uint64(now), Context: 77, Peer: 1, Bytes: 8, Send: true})
	w.Leave(now+100, span)
}

func TestPartsComeBackWithAllTheirBlocks(t *testing.T) {
	var d disk
	w := start(t, &d)
	want := Part{
		Operation: Alltoallv, Blocking: true, Rank: 3, Context: 77, Leader: 2, RemoteLeader: None, Series: 4, Size: 8, Member: 1, Root: -4,
		SendBytes: 5, ReceiveBytes: 6, Element: 7, Receives: []Block{{1, 0}},
	}
	for peer := range 50_000 {
		want.Sends = append(want.Sends, Block{peer, peer << 20})
	}
	first := w.StartPart(1, &Part{Rank: 2, Size: 1})
	w.StartPart(2, &want)
	w.NoticePart(3, first)
	w.Close()
	r, records, err := read(d.Bytes())
	if !errors.Is(err, io.EOF) || len(records) != 3 || !reflect.DeepEqual(r.part, want) || records[2].Kind != PartNotice || records[2].PartID != first {
		t.Errorf("%d records: %v", len(records), err)
	}
	if _, records, err := read(d.Bytes()[:d.Len()/2]); !errors.Is(err, ErrCut) || len(records) != 1 {
		t.Errorf("cut among the blocks, it has %d records: %v", len(records), err)
	}
}

func TestGoroutinesShareAWriter(t *testing.T) {
	var d disk
	w := start(t, &d)
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			for i := range 2000 {
				call(w, time.Duration(i))
			}
		})
	}
	group.Wait()
	w.Close()
	if _, got, err := read(d.Bytes()); !errors.Is(err, io.EOF) || len(got) != 4*2000*3 {
		t.Errorf("%d records: %v", len(got), err)
	}
}

func TestWritingDoesNotAllocate(t *testing.T) {
	w := start(t, nowhere{})
	if n := testing.AllocsPerRun(1, func() {
		for i := range 20000 {
			call(w, time.Duration(i))
		}
	}); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

// FuzzReader also gives its input a valid checksum, to reach the records.
func FuzzReader(f *testing.F) {
	data, _ := whole(f, 30)
	f.Add(data)
	f.Add(data[preambleSize+2*blockHeaderSize+int(binary.LittleEndian.Uint32(data[preambleSize:])):])
	f.Fuzz(func(t *testing.T, data []byte) {
		var d disk
		w := start(t, &d)
		w.block = append(w.block, data...)
		w.Close()
		for _, file := range [][]byte{data, d.Bytes()} {
			r, records, _ := read(file)
			for _, record := range records {
				if record.Kind == Enter && int(record.Site) >= len(r.Sites) {
					t.Fatalf("site %d is undefined", record.Site)
				}
			}
		}
	})
}

func BenchmarkThreeRecords(b *testing.B) {
	w := start(b, nowhere{})
	for now := time.Duration(0); b.Loop(); now += 200 {
		call(w, now)
	}
}
