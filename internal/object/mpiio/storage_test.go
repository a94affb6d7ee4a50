package mpiio_test

import (
	"bytes"
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/navette-mpi/navette/internal/object/mpiio"
	"github.com/navette-mpi/navette/mpi"
	"github.com/navette-mpi/navette/mpi/mpitest"
)

// onTwoHosts runs body on a new file, with a rank on each, and returns the file's bytes afterwards.
func onTwoHosts(t *testing.T, hints mpi.Info, body func(world *mpi.Comm, f *mpi.File) error) []byte {
	t.Helper()
	return openOnTwoHosts(t, mpi.ModeReadWrite, hints, body)
}

func openOnTwoHosts(t *testing.T, mode mpi.FileMode, hints mpi.Info, body func(world *mpi.Comm, f *mpi.File) error) []byte {
	t.Helper()
	path := filepath.Join(t.TempDir(), "data")
	mpitest.Run(t, 2, func(_ testing.TB, world *mpi.Comm) error {
		f, err := world.FileOpen(path, mpi.ModeCreate|mode, hints)
		if err != nil {
			return err
		}
		return cmp.Or(body(world, f), f.Close())
	}, mpitest.Sites(2), mpitest.RanksPerProcess(1))
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func TestReadSeesAnotherHostsWriteThroughCaches(t *testing.T) {
	for _, direct := range []mpiio.Direct{mpiio.AnyDirect, mpiio.AlignedDirect, mpiio.NoDirect} {
		for _, atomic := range []bool{true, false} {
			mpiio.ImitateNFS(t, direct)
			onTwoHosts(t, nil, func(world *mpi.Comm, f *mpi.File) error {
				err := f.SetAtomicity(atomic)
				for turn := 0; turn < 6 && err == nil; turn++ {
					want := bytes.Repeat([]byte{byte(turn + 1)}, 1+turn/2*3000)
					if turn%2 == world.Rank() {
						err = f.WriteAt(want, 0)
					}
					if !atomic {
						err = cmp.Or(err, f.Sync(), world.Barrier(), f.Sync())
					}
					got := make([]byte, len(want))
					err = cmp.Or(err, world.Barrier())
					if _, failure := f.ReadAt(got, 0); failure != nil || !bytes.Equal(got, want) {
						t.Errorf("direct %d, atomic %v: turn %d reads %d: %v", direct, atomic, turn+1, got[0], failure)
					}
					err = cmp.Or(err, world.Barrier())
				}
				return err
			})
		}
	}
}

func TestHostsThatShareAPageKeepEachOthersBytes(t *testing.T) {
	mpiio.ImitateNFS(t, mpiio.AnyDirect)
	content := onTwoHosts(t, nil, func(world *mpi.Comm, f *mpi.File) error {
		return cmp.Or(f.SetSize(2), f.WriteAt([]byte{'a' + byte(world.Rank())}, int64(world.Rank())), world.Barrier())
	})
	if string(content) != "ab" {
		t.Errorf("the file holds %q", content)
	}
}

func TestCollectiveWritesKeepToStripes(t *testing.T) {
	const header, count = 100, 1 << 20
	for _, c := range []struct {
		found, stripe int
		hints         mpi.Info
	}{
		{4096, 1 << 20, nil},
		{4 << 20, 4 << 20, nil},
		{3 << 16, 3 << 16, mpi.Info{"cb_buffer_size": "200000"}},
		{4096, 3 << 19, mpi.Info{"striping_unit": fmt.Sprint(3 << 19)}},
	} {
		log := mpiio.LogWrites(t, c.found)
		onTwoHosts(t, c.hints, func(world *mpi.Comm, f *mpi.File) error {
			view := mpi.View[int32]{Displacement: 5<<12 + header, Layout: mpi.Vector[int32](count/4, 4, 8).At(4 * world.Rank())}
			return cmp.Or(f.SetView(view), f.WriteAll(make([]int32, count)))
		})
		if want := 8*count/c.stripe + 1; len(log.Writes) != want {
			t.Errorf("%v: %d writes, not %d", c, len(log.Writes), want)
		}
		for _, w := range log.Writes {
			if w[0]/c.stripe != (w[1]-1)/c.stripe {
				t.Errorf("%v: the write %d straddles two stripes", c, w)
			}
		}
	}
}

// irregular deals short blocks to two ranks, with gaps, and returns a rank's view and the indices that it shows.
func irregular(blocks, rank int) (view mpi.View[int32], shown []int32) {
	var lengths, starts []int
	random := rand.New(rand.NewPCG(1, 2))
	for i, at := 0, 0; i < 2*blocks; i++ {
		length := 1 + random.IntN(3)
		if at += random.IntN(3); i%2 == rank {
			lengths, starts = append(lengths, length), append(starts, at)
			for j := range length {
				shown = append(shown, int32(at+j))
			}
		}
		at += length
	}
	return mpi.View[int32]{Layout: mpi.Indexed[int32](lengths, starts)}, shown
}

func TestScatteredWritesTakeFewCallsAndSpareTheGaps(t *testing.T) {
	const blocks = 20_000
	_, first := irregular(blocks, 0)
	_, second := irregular(blocks, 1)
	want := slices.Repeat([]int32{-1}, 4*blocks) // the rest lies past the end
	for _, index := range slices.Concat(first, second) {
		want = append(want, make([]int32, max(0, int(index)+1-len(want)))...)
		want[index] = index
	}
	packed, _ := mpi.Pack(nil, want)
	for i, together := range []string{"true", "false", "true", "false"} {
		log, mode := mpiio.LogWrites(t, 4096), mpi.ModeReadWrite
		if i >= 2 {
			log, mode = mpiio.LogRemoteWrites(t), mode|mpi.ModeUniqueOpen
		}
		content := openOnTwoHosts(t, mode, mpi.Info{"collective_buffering": together}, func(world *mpi.Comm, f *mpi.File) error {
			view, shown := irregular(blocks, world.Rank())
			return cmp.Or(f.WriteAll(slices.Repeat([]int32{-1}, 4*blocks)), f.Sync(), f.SetView(view), f.WriteAll(shown))
		})
		if !bytes.Equal(content, packed) {
			t.Errorf("together %s, mode %#x: the file is wrong", together, mode)
		}
		if calls := len(log.Writes) + int(log.Scattered.Load()); runtime.GOOS == "linux" && calls > blocks/100 {
			t.Errorf("together %s, mode %#x: %d calls for %d blocks", together, mode, calls, 2*blocks)
		}
	}
}

// Rank 0 writes the even elements in a few calls, while rank 1 writes the odd ones one by one.
func TestWritesToTheGapsSurviveOnEveryFileSystem(t *testing.T) {
	const count, calls = 1500, 30
	want := make([]int32, 2*count)
	for i := range want {
		want[i] = int32(i + 1)
	}
	packed, _ := mpi.Pack(nil, want)
	body := func(world *mpi.Comm, f *mpi.File) error {
		if world.Rank() == 1 {
			err := f.SetView(mpi.View[int32]{})
			for i := 1; i < len(want); i += 2 {
				err = cmp.Or(err, f.WriteAt(want[i:][:1], int64(i)))
			}
			return err
		}
		err := f.SetView(mpi.View[int32]{Layout: mpi.Vector[int32](count, 1, 2)})
		for range calls {
			err = cmp.Or(err, f.WriteAt(want, 0, mpi.Vector[int32](count, 1, 2)))
		}
		return err
	}
	for _, mode := range []mpi.FileMode{mpi.ModeWriteOnly, mpi.ModeWriteOnly | mpi.ModeUniqueOpen} {
		for name, imitate := range map[string]func(){
			"local":      func() { mpiio.LogWrites(t, 4096) },
			"coherent":   func() { mpiio.LogRemoteWrites(t) },
			"direct NFS": func() { mpiio.ImitateNFS(t, mpiio.AnyDirect) },
		} {
			if imitate(); !bytes.Equal(openOnTwoHosts(t, mode, nil, body), packed) {
				t.Errorf("%s, mode %#x: the file is wrong", name, mode)
			}
		}
	}
	log := mpiio.LogRemoteWrites(t)
	if openOnTwoHosts(t, mpi.ModeWriteOnly|mpi.ModeUniqueOpen, nil, body); len(log.Writes) != calls+count {
		t.Errorf("%d writes for %d scattered and %d plain accesses", len(log.Writes), calls, count)
	}
}

// Rank 1's host may hold a write that rank 0's cannot see, so rank 0 must not rewrite the gap where it belongs.
func TestNobodySievesWhileAHostMayHideAWrite(t *testing.T) {
	log := mpiio.LogWritesBehindACache(t)
	const count = 100
	openOnTwoHosts(t, mpi.ModeReadWrite|mpi.ModeUniqueOpen, nil, func(world *mpi.Comm, f *mpi.File) error {
		if world.Rank() == 1 {
			return cmp.Or(f.WriteAt([]byte{1}, 4), f.SetView(mpi.View[int32]{}))
		}
		return cmp.Or(f.SetView(mpi.View[int32]{Layout: mpi.Vector[int32](count, 1, 2)}), f.WriteAt(make([]int32, count), 0))
	})
	if len(log.Writes) != 1+count {
		t.Errorf("%d writes for %d runs", len(log.Writes), 1+count)
	}
}

func TestCostOfAnAccessDoesNotGrowWithTheView(t *testing.T) {
	allocated := func(blocks int) (bytes uint64) {
		onTwoHosts(t, mpi.Info{"collective_buffering": "true"}, func(world *mpi.Comm, f *mpi.File) error {
			view, shown := irregular(blocks, world.Rank())
			var before, after runtime.MemStats
			err := cmp.Or(f.SetView(view), f.WriteAll(shown[:50]))
			runtime.ReadMemStats(&before)
			for i := range int64(20) {
				err = cmp.Or(err, f.WriteAtAll(shown[:50], 50*i))
				_, failure := f.ReadAtAll(shown[:50], 50*i)
				err = cmp.Or(err, failure)
			}
			if runtime.ReadMemStats(&after); world.Rank() == 0 {
				bytes = after.TotalAlloc - before.TotalAlloc
			}
			return err
		})
		return bytes
	}
	if small, large := allocated(1000), allocated(100_000); large > 10*small {
		t.Errorf("the same accesses allocate %d bytes, and %d in a view 100 times as long", small, large)
	}
}

func BenchmarkWriteAllInAnIrregularView(b *testing.B) {
	for _, blocks := range []int{40_000, 400_000} {
		b.Run(fmt.Sprint(blocks), func(b *testing.B) {
			path := filepath.Join(b.TempDir(), "data")
			mpitest.Run(b, 2, func(_ testing.TB, world *mpi.Comm) error {
				f, err := world.FileOpen(path, mpi.ModeCreate|mpi.ModeWriteOnly|mpi.ModeDeleteOnClose)
				if err != nil {
					return err
				}
				view, shown := irregular(blocks, world.Rank())
				if err = f.SetView(view); world.Rank() == 0 {
					b.ResetTimer()
				}
				for range b.N {
					err = cmp.Or(err, f.WriteAtAll(shown, 0))
				}
				return cmp.Or(err, f.Close())
			})
		})
	}
}
