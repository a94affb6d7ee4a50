package record_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/navette-mpi/navette/internal/trace/format"
	"github.com/navette-mpi/navette/mpi"
	"github.com/navette-mpi/navette/mpi/mpitest"
)

// read returns a whole file.
func read(t *testing.T, path string) (*format.Reader, []format.Record) {
	t.Helper()
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	reader, err := format.NewReader(file)
	var records []format.Record
	for err == nil {
		var r format.Record
		if err = reader.Next(&r); err == nil && r.Kind != format.Alive {
			records = append(records, r)
		}
	}
	if !errors.Is(err, io.EOF) {
		t.Fatal(err)
	}
	return reader, records
}

func TestATraceHasCallsRegionsAndEvents(t *testing.T) {
	dir := t.TempDir()
	_, _, line, _ := runtime.Caller(0)
	mpitest.Run(t, 2, func(_ testing.TB, world *mpi.Comm) error {
		backward, err := world.Split(0, -world.Rank())
		region := world.Region("swap")
		other, buf := 1-backward.Rank(), make([]int16, 6)
		receiving := backward.Irecv(buf[3:], mpi.AnySource, 4)
		err = errors.Join(err, backward.Send(buf[:3], other, 4))
		err = errors.Join(err, mpi.Waitall(receiving))
		region.End()
		err = errors.Join(err, mpi.Waitall(world.Ibarrier()))
		region.End()
		return err
	}, mpitest.RanksPerProcess(1), mpitest.Setting("trace", dir), mpitest.Unchecked())

	reader, records := read(t, filepath.Join(dir, "rank-1.nvtrace"))
	if h := reader.Header; h.WorldSize != 2 || h.FirstRank != 1 || h.Ranks != 1 || h.Modelled {
		t.Errorf("the header is %+v", h)
	}
	var calls, sent []string
	open := 0
	for _, r := range records {
		switch {
		case r.Kind == format.Enter:
			s := reader.Sites[r.Site]
			calls = append(calls, fmt.Sprintf("%s %s:+%d class %d peer %d tag %d bytes %d members %d depth %d",
				s.Name, filepath.Base(s.File), s.Line-line, s.Class, r.Peer, r.Tag, r.Bytes, r.Members, open))
			open++
		case r.Kind == format.Leave:
			open--
		case r.Kind < format.Enter && r.Send && !r.Internal:
			sent = append(sent, fmt.Sprintf("%d: %d to %d, %d bytes", r.Kind, r.Source, r.Peer, r.Bytes))
		}
	}
	wantCalls := []string{
		"Split record_test.go:+2 class 6 peer -1 tag -1 bytes 0 members 2 depth 0",
		"swap record_test.go:+3 class 10 peer -1 tag -1 bytes 0 members 0 depth 0",
		"Irecv record_test.go:+5 class 3 peer -1 tag 4 bytes 6 members 0 depth 1",
		"Send record_test.go:+6 class 1 peer 0 tag 4 bytes 6 members 0 depth 1",
		"Waitall record_test.go:+7 class 4 peer -1 tag -1 bytes 0 members 0 depth 1",
		"Ibarrier record_test.go:+9 class 7 peer -1 tag -1 bytes 0 members 2 depth 0",
		"Waitall record_test.go:+9 class 4 peer -1 tag -1 bytes 0 members 0 depth 0",
	}
	if !slices.Equal(calls, wantCalls) || open != 0 {
		t.Errorf("the calls are\n%q, want\n%q; %d are open", calls, wantCalls, open)
	}
	wantSent := []string{"0: 0 to 0, 6 bytes", "4: 0 to 0, 6 bytes", "6: 0 to 0, 6 bytes", "7: 0 to 0, 6 bytes", "8: 0 to 0, 6 bytes"}
	if !slices.Equal(sent, wantSent) {
		t.Errorf("the send's events are %q, want %q", sent, wantSent)
	}
}

func TestTracingAllocatesNothingPerMessage(t *testing.T) {
	mpitest.Run(t, 1, func(t testing.TB, world *mpi.Comm) (err error) {
		buf := make([]byte, 8)
		n := testing.AllocsPerRun(5000, func() {
			if err = world.Send(buf, 0, 0); err == nil {
				_, err = world.Recv(buf, 0, 0)
			}
		})
		if n != 0 {
			t.Errorf("%v allocations", n)
		}
		return err
	}, mpitest.Setting("trace", t.TempDir()), mpitest.Unchecked())
}

func TestMadeUpNamesOfRegionsAreBounded(t *testing.T) {
	const names, limit = 1<<16 + 100, 1 << 16
	dir := t.TempDir()
	mpitest.Run(t, 1, func(_ testing.TB, world *mpi.Comm) error {
		for i := range names {
			world.Region(fmt.Sprint("step ", i)).End()
		}
		return nil
	}, mpitest.Setting("trace", dir), mpitest.Unchecked())
	reader, records := read(t, filepath.Join(dir, "rank-0.nvtrace"))
	if len(reader.Sites) != limit+1 || reader.Sites[limit].Name != "(other regions)" || len(records) != 2*names {
		t.Errorf("there are %d sites and %d records", len(reader.Sites), len(records))
	}
}

// BenchmarkTracedExchange has the calls of one exchange of examples/heat, with no waiting.
func BenchmarkTracedExchange(b *testing.B) {
	for name, dir := range map[string]string{"plain": "", "traced": b.TempDir()} {
		b.Run(name, func(b *testing.B) {
			mpitest.Run(b, 1, func(_ testing.TB, world *mpi.Comm) (err error) {
				in, out := make([]float64, 258), make([]float64, 258)
				for b.Loop() {
					err = mpi.Waitall(world.Irecv(in, 0, 0), world.Irecv(in, mpi.ProcNull, 0), world.Isend(out, 0, 0), world.Isend(out, mpi.ProcNull, 0))
				}
				return err
			}, mpitest.Setting("trace", dir))
		})
	}
}
