package record_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/navette-mpi/navette/internal/trace/analyze"
	"github.com/navette-mpi/navette/mpi"
	"github.com/navette-mpi/navette/mpi/mpitest"
)

func traced(t *testing.T, ranks int, program func(world *mpi.Comm) error) *analyze.Trace {
	dir := t.TempDir()
	mpitest.Run(t, ranks, func(_ testing.TB, world *mpi.Comm) error { return program(world) },
		mpitest.RanksPerProcess(2), mpitest.Setting("trace", dir), mpitest.Unchecked())
	loaded, err := analyze.Load(dir, analyze.Options{})
	if err != nil || len(loaded.Warnings) > 0 {
		t.Fatal(err, loaded)
	}
	return loaded
}

func TestEveryFormOfCollectiveIsRecordedWithItsMembers(t *testing.T) {
	loaded := traced(t, 4, func(world *mpi.Comm) error {
		rank, buf := world.Rank(), make([]int32, 8)
		half, err := world.Split(rank%2, -rank)
		if err != nil {
			return err
		}
		line, err := world.CartCreate([]int{4}, []bool{false})
		if err != nil {
			return err
		}
		both, err := half.IntercommCreate(0, world, 3-rank%2, 0)
		if err != nil {
			return err
		}
		sum, err := half.AllreduceInit(buf[:3], buf[:3], mpi.Sum)
		if err != nil {
			return err
		}
		return errors.Join(half.Bcast(buf[:2], 1), line.NeighborAlltoall(buf[:2], buf[2:4]), mpi.Waitall(world.Ibarrier()),
			sum.Start(), second(sum.Wait()), world.ReduceScatter(buf[:5], buf[5:][:1+rank/3], []int{1, 1, 1, 2}, mpi.Sum),
			second(world.SparseExchange(map[int][]int32{0: buf[:1]})), both.Barrier())
	})
	var got []string
	for _, id := range loaded.Ranks[3].Parts {
		p := &loaded.Parts[id]
		name := func(call int32) string { return loaded.Sites[loaded.Ranks[3].Calls[call].Site].Name }
		if c := loaded.Collectives[p.Collective]; !p.Internal && name(p.Starter) != "Split" {
			got = append(got, fmt.Sprint(name(p.Starter), "/", name(p.Noticer), " kind ", c.Kind, ", ", len(c.Parts), " parts, ",
				loaded.Communicators[p.Communicator].Ranks, " root ", p.Root, ", bytes ", p.SendBytes, p.ReceiveBytes, p.Element, p.Sends, p.Receives))
		}
	}
	want := []string{
		"Bcast/Bcast kind 1, 2 parts, [3 1] root 1, bytes 8 8 0 [] []",
		"NeighborAlltoall/NeighborAlltoall kind 16, 4 parts, [0 1 2 3] root 0, bytes 0 0 0 [{2 4}] [{2 4}]",
		"Ibarrier/Waitall kind 0, 4 parts, [0 1 2 3] root 0, bytes 0 0 0 [] []",
		"Start/Wait kind 3, 2 parts, [3 1] root 0, bytes 12 12 4 [] []",
		"ReduceScatter/ReduceScatter kind 12, 4 parts, [0 1 2 3] root 0, bytes 20 8 4 [] []",
		"SparseExchange/SparseExchange kind 17, 4 parts, [0 1 2 3] root 0, bytes 0 0 0 [{0 4}] []",
		"Barrier/Barrier kind 0, 4 parts, [3 1] root 0, bytes 0 0 0 [] []",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func second[T any](_ T, err error) error { return err }

func TestFlowsAreWhatTheProgramSentByAnyCall(t *testing.T) {
	type program = func(*mpi.Comm, []byte) error
	onWindow := func(access func(*mpi.Win[byte], []byte) error) program {
		return func(world *mpi.Comm, buf []byte) error {
			w, err := world.WinAllocate[byte](8)
			if err != nil {
				return err
			}
			if err = w.Fence(); world.Rank() == 0 {
				err = errors.Join(err, access(w, buf))
			}
			return errors.Join(err, w.Fence(), w.Free())
		}
	}
	path := filepath.Join(t.TempDir(), "interleaved")
	for name, c := range map[string]struct {
		program
		want []string
	}{
		"a halo": {func(world *mpi.Comm, buf []byte) error {
			line, err := world.CartCreate([]int{3}, []bool{false})
			return errors.Join(err, line.NeighborAlltoall(buf[:4], buf[4:8]))
		}, []string{"0>1 1*2", "1>0 1*2", "1>2 1*2", "2>1 1*2"}},
		"two transposes": {func(world *mpi.Comm, buf []byte) error {
			return errors.Join(world.Alltoall(buf[:3], buf[3:6]), world.Alltoall(buf[:3], buf[3:6]))
		}, []string{"0>1 2*1", "0>2 2*1", "1>0 2*1", "1>2 2*1", "2>0 2*1", "2>1 2*1"}},
		"a scatter": {func(world *mpi.Comm, buf []byte) error { return world.Scatter(buf[:6], buf[6:8], 1) }, []string{"1>0 1*2", "1>2 1*2"}},
		"a put":     {onWindow(func(w *mpi.Win[byte], buf []byte) error { return w.Put(buf[:5], 2, 0) }), []string{"0>2 1*5"}},
		"a get":     {onWindow(func(w *mpi.Win[byte], buf []byte) error { return w.Get(buf[:5], 2, 0) }), []string{"2>0 1*5"}},
		"a partition": {func(world *mpi.Comm, buf []byte) error {
			switch world.Rank() {
			case 0:
				p, err := world.PsendInit(buf[:7], 1, 2, 0)
				return errors.Join(err, p.Start(), p.Pready(0), second(p.Wait()))
			case 2:
				p, err := world.PrecvInit(buf[:7], 1, 0, 0)
				return errors.Join(err, p.Start(), second(p.Wait()))
			}
			return nil
		}, []string{"0>2 1*7"}},
		"a file": {func(world *mpi.Comm, buf []byte) error {
			f, err := world.FileOpen(path, mpi.ModeCreate|mpi.ModeWriteOnly)
			if err != nil {
				return err
			}
			column := mpi.Subarray[byte]([]int{len(buf), 3}, []int{len(buf), 1}, []int{0, world.Rank()})
			return errors.Join(f.SetView(mpi.View[byte]{Layout: column}), f.WriteAll(buf), mpi.Waitall(f.IwriteAll(buf)), f.Close())
		}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			var got []string
			traced(t, 3, func(world *mpi.Comm) error { return c.program(world, make([]byte, 1000)) }).Flows(func(f analyze.Flow) {
				if !f.Internal {
					got = append(got, fmt.Sprintf("%d>%d %d*%d", f.From, f.To, f.Count, f.Bytes))
				}
			})
			if slices.Sort(got); !slices.Equal(got, c.want) {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}
