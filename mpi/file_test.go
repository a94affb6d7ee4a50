package mpi_test

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/navette-mpi/navette/mpi"
	"github.com/navette-mpi/navette/mpi/mpitest"
)

const modeNew = mpi.ModeCreate | mpi.ModeReadWrite

// onFile runs body on a new file, and returns the file's bytes afterwards.
func onFile(t *testing.T, ranks int, body func(t testing.TB, world *mpi.Comm, f *mpi.File), options ...mpitest.Option) []byte {
	path := filepath.Join(t.TempDir(), "data")
	mpitest.Run(t, ranks, func(t testing.TB, world *mpi.Comm) error {
		f := orPanic(world.FileOpen(path, modeNew))
		body(t, world, f)
		return f.Close()
	}, options...)
	return orPanic(os.ReadFile(path))
}

func wantFileError(t testing.TB, err, class error) {
	t.Helper()
	if !errors.Is(err, class) {
		t.Errorf("the error is %v, not of class %q", err, class)
	}
}

// countAtEnd is for a read that must meet the end of the file.
func countAtEnd(s mpi.Status, err error) int {
	if !errors.Is(err, io.EOF) {
		panic(fmt.Sprint("a read past the end gives the error ", err))
	}
	return s.Count
}

// scatteredView returns a random layout, and the indices that its first tiles show.
func scatteredView(random *rand.Rand) (layout mpi.Datatype[int16], shown []int) {
	var tile []int
	if random.IntN(2) == 0 {
		count, length, start := 1+random.IntN(20), 1+random.IntN(5), random.IntN(9)
		stride := length + random.IntN(6)
		layout = mpi.Vector[int16](count, length, stride).At(start)
		for i := range count * length {
			tile = append(tile, start+i/length*stride+i%length)
		}
	} else {
		for at, n := 0, 1+random.IntN(150); len(tile) < n; at++ {
			at += random.IntN(3) * random.IntN(3)
			tile = append(tile, at)
		}
		layout = mpi.IndexedBlock[int16](1, tile)
	}
	extent := tile[len(tile)-1] + 1 + random.IntN(4)
	for i := range random.IntN(4 * len(tile)) {
		shown = append(shown, i/len(tile)*extent+tile[i%len(tile)])
	}
	return layout.Resized(0, extent), shown
}

// Views overlap and leave holes. Where they overlap, the ranks write the same value.
func TestFileHoldsWhatRandomViewsWrote(t *testing.T) {
	const ranks, filled, displacement = 5, 300, 6
	onFile(t, ranks, func(t testing.TB, world *mpi.Comm, f *mpi.File) {
		for seed := range uint64(60) {
			random := rand.New(rand.NewPCG(seed, 1))
			orPanic(0, f.SetInfo(mpi.Info{
				"collective_buffering": []string{"true", "true", "automatic", "false"}[seed%4],
				"cb_buffer_size":       fmt.Sprint(1 + random.IntN(400)), "cb_nodes": fmt.Sprint(1 + random.IntN(6)),
			}))
			stored := []mpi.Representation[int16]{{}, mpi.Native[int16](), mpi.External32[int16]()}[seed%3]
			whole := mpi.View[int16]{Displacement: displacement, Representation: stored}
			want, own, skipped, mine := slices.Repeat([]int16{-1}, filled), whole, 0, []int16(nil)
			orPanic(0, cmp.Or(f.SetSize(0), f.SetView(whole), f.WriteAll(want), f.Sync()))
			for rank := range ranks {
				layout, shown := scatteredView(random)
				skip := random.IntN(len(shown)/2 + 1)
				for _, index := range shown[skip:] {
					want = append(want, make([]int16, max(0, index+1-len(want)))...)
					if want[index] = int16(index + 1); rank == world.Rank() {
						mine = append(mine, want[index])
					}
				}
				if rank == world.Rank() {
					own.Layout, skipped = layout, skip
				}
			}
			step := 1 + random.IntN(2)
			memory, picks := make([]int16, step*len(mine)), mpi.Vector[int16](len(mine), 1, step)
			for i, value := range mine {
				memory[step*i] = value
			}
			orPanic(0, cmp.Or(f.SetView(own), f.WriteAtAll(memory, int64(skipped), picks), f.Sync()))
			together, alone := make([]int16, len(memory)), make([]int16, len(memory))
			wantSame(t, "count", orPanic(f.IreadAtAll(together, int64(skipped), picks).Wait()).Count, len(mine))
			wantSame(t, "count", orPanic(f.IreadAt(alone, int64(skipped), picks).Wait()).Count, len(mine))
			beyond := make([]int16, 5000)
			toEnd := countAtEnd(f.ReadAll(beyond))
			wantSame(t, "the end of the view", orPanic(f.Seek(0, io.SeekEnd)), int64(toEnd))
			orPanic(0, f.SetView(whole))
			got := beyond[:countAtEnd(f.Read(beyond))]
			if !slices.Equal(together, memory) || !slices.Equal(alone, memory) || !slices.Equal(got, want) {
				t.Fatalf("seed %d: wrote %v\nread %v\nand %v\nthe file has %v\nnot %v", seed, memory, together, alone, got, want)
			}
		}
	}, mpitest.RanksPerProcess(2))
}

func TestRepresentationsHaveTheirBytes(t *testing.T) {
	type padded struct {
		A int8
		B int32
	}
	second := mpi.Contiguous[padded](1).At(1).Resized(0, 2)
	narrow := mpi.Converted("narrow", func(p padded) [2]int8 { return [2]int8{p.A, int8(p.B)} }, func(s [2]int8) padded { return padded{s[0], int32(s[1])} })
	for want, stored := range map[string]mpi.Representation[padded]{
		"0000000000" + "0102000000" + "0000000000" + "0304000000": {},
		"0000000000" + "0100000002" + "0000000000" + "0300000004": mpi.External32[padded](),
		"0000" + "0102" + "0000" + "0304":                         narrow,

		"0000000000000000" + "0100000002000000" + "0000000000000000" + "0300000004000000": mpi.Native[padded](),
	} {
		content := onFile(t, 1, func(t testing.TB, _ *mpi.Comm, f *mpi.File) {
			orPanic(0, cmp.Or(f.SetView(mpi.View[padded]{Layout: second, Representation: stored}), f.Write([]padded{{1, 2}, {3, 4}})))
			got := []padded{2: {9, 9}}
			wantSame(t, "count", countAtEnd(f.ReadAt(got, 0)), 2)
			wantSame(t, "values", got, []padded{{1, 2}, {3, 4}, {9, 9}})
		})
		wantSame(t, "bytes", fmt.Sprintf("%x", content), want)
	}
}

func TestSharedPointerGivesEachWriteItsOwnPlace(t *testing.T) {
	content := onFile(t, 4, func(t testing.TB, world *mpi.Comm, f *mpi.File) {
		letter := []byte{'a' + byte(world.Rank())}
		orPanic(0, f.WriteOrdered(bytes.Repeat(letter, world.Rank())))
		var writes []mpi.Request
		for range 20 {
			writes = append(writes, f.IwriteShared(letter))
		}
		orPanic(0, mpi.Waitall(writes...))
		wantSame(t, "end", orPanic(f.SeekShared(0, io.SeekCurrent)), 86)
		orPanic(f.SeekShared(-86, io.SeekEnd))
		back := make([]byte, world.Rank())
		orPanic(f.ReadOrdered(back))
		wantSame(t, "read back", string(back), string(bytes.Repeat(letter, world.Rank())))
		wantSame(t, "pointers", []int64{orPanic(f.PositionShared()), orPanic(f.Position())}, []int64{6, 0})
	})
	wantSame(t, "ordered", string(content[:6]), "bccddd")
	for letter := range byte(4) {
		wantSame(t, "shared", bytes.Count(content[6:], []byte{'a' + letter}), 20)
	}
}

func TestAtomicAccessesAreNeverMixed(t *testing.T) {
	onFile(t, 4, func(t testing.TB, world *mpi.Comm, f *mpi.File) {
		const count = 100
		mine, seen := slices.Repeat([]int32{int32(world.Rank())}, count), make([]int32, count)
		orPanic(0, cmp.Or(f.SetAtomicity(true), f.SetView(mpi.View[int32]{Layout: mpi.Vector[int32](count, 1, 2)})))
		for range 30 {
			orPanic(0, f.WriteAt(mine, 0))
			if orPanic(f.ReadAt(seen, 0)); slices.Min(seen) != slices.Max(seen) {
				t.Fatalf("a read saw %v", seen)
			}
		}
	})
}

func TestFullDiskFailsCloseOnEveryRank(t *testing.T) {
	if _, err := os.Stat("/dev/full"); err != nil {
		t.Skip("this system has no device that is always full")
	}
	mpitest.Run(t, 3, func(t testing.TB, world *mpi.Comm) error {
		f := orPanic(world.FileOpen("/dev/full", mpi.ModeWriteOnly))
		if world.Rank() == 1 {
			wantFileError(t, f.Write([]byte{1}), mpi.ErrNoSpace)
		}
		wantFileError(t, f.Close(), mpi.ErrNoSpace)

		f = orPanic(world.FileOpen("/dev/full", mpi.ModeWriteOnly, mpi.Info{"cb_nodes": "1", "cb_buffer_size": "64"}))
		orPanic(0, f.SetView(mpi.View[int]{Layout: mpi.Vector[int](50, 1, 3).At(world.Rank())}))
		wantFileError(t, f.WriteAll(make([]int, 50)), mpi.ErrNoSpace)
		wantFileError(t, f.Close(), mpi.ErrNoSpace)
		wantFileError(t, f.Close(), mpi.ErrFile)
		return nil
	})
}

func TestOpenFailsUnlessAllRanksSeeOneFile(t *testing.T) {
	for _, hosts := range []int{1, 2} {
		directory := t.TempDir()
		path := func(name string) string { return filepath.Join(directory, name) }
		orPanic(0, cmp.Or(os.WriteFile(path("0"), nil, 0o600), os.WriteFile(path("1"), nil, 0o600), os.Symlink("0", path("link"))))
		mpitest.Run(t, 2, func(t testing.TB, world *mpi.Comm) error {
			wantFileError(t, errorIn(world.FileOpen(path(fmt.Sprint(world.Rank())), modeNew)), mpi.ErrNotSame)
			wantFileError(t, errorIn(world.FileOpen(path(fmt.Sprint("new", world.Rank())), modeNew)), mpi.ErrNotSame)
			return orPanic(world.FileOpen(path([]string{"0", "link"}[world.Rank()]), modeNew)).Close()
		}, mpitest.Sites(hosts))
		wantSame(t, "files left", len(orPanic(os.ReadDir(directory))), 3)
	}
}

func TestFileModesAndSizes(t *testing.T) {
	path := filepath.Join(t.TempDir(), "data")
	mpitest.Run(t, 2, func(t testing.TB, world *mpi.Comm) error {
		wantFileError(t, errorIn(world.FileOpen(path, mpi.ModeReadOnly)), mpi.ErrNoSuchFile)
		wantFileError(t, errorIn(world.FileOpen(path, mpi.ModeCreate)), mpi.ErrAmode)
		wantFileError(t, errorIn(world.FileOpen(filepath.Dir(path), mpi.ModeReadOnly)), mpi.ErrBadFile)
		wantFileError(t, errorIn(world.FileOpen(path, modeNew, mpi.Info{"cb_nodes": "many"})), mpi.ErrInfoValue)
		wantFileError(t, errorIn(world.FileOpen(path, modeNew, mpi.Info{"cb_nodes": fmt.Sprint(1 + world.Rank())})), mpi.ErrNotSame)
		f := orPanic(world.FileOpen(path, modeNew|mpi.ModeExclusive))
		orPanic(0, cmp.Or(f.Preallocate(100), f.Preallocate(10), f.Sync()))
		wantSame(t, "size", orPanic(f.Size()), 100)
		orPanic(0, cmp.Or(f.SetSize(7), f.Close()))
		wantFileError(t, errorIn(world.FileOpen(path, modeNew|mpi.ModeExclusive)), mpi.ErrFileExists)

		f = orPanic(world.FileOpen(path, mpi.ModeWriteOnly|mpi.ModeAppend|mpi.ModeSequential))
		wantFileError(t, f.Write([]byte{1}), mpi.ErrUnsupportedOperation)
		wantFileError(t, errorIn(f.ReadShared([]byte{1})), mpi.ErrAccess)
		orPanic(0, cmp.Or(f.SetView(mpi.View[int16]{Displacement: mpi.DisplacementCurrent}), f.WriteOrdered([]int16{1}), f.Close()))

		f = orPanic(world.FileOpen(path, mpi.ModeReadOnly|mpi.ModeAppend|mpi.ModeDeleteOnClose))
		wantSame(t, "position", orPanic(f.Position()), 11)
		wantFileError(t, f.Write([]byte{1}), mpi.ErrReadOnly)
		orPanic(0, f.Close())
		wantFileError(t, errorIn(os.Stat(path)), os.ErrNotExist)
		return nil
	})
}

func TestOneRanksBadArgumentFailsAFileCollectiveOnAll(t *testing.T) {
	content := onFile(t, 2, func(t testing.TB, world *mpi.Comm, f *mpi.File) {
		rank := world.Rank()
		wantFileError(t, f.SetView(mpi.View[int]{Layout: mpi.IndexedBlock[int](1, []int{2 * rank, 1})}), mpi.ErrIO)
		wantFileError(t, f.SetSize(int64(rank)), mpi.ErrNotSame)
		orPanic(0, f.SetView(mpi.View[int]{}))
		wantFileError(t, f.WriteAtAll([]int{1}, int64(-rank)), mpi.ErrArg)
		wantFileError(t, errorIn(f.IwriteAtAll([]int{1}, int64(rank)<<61).Wait()), mpi.ErrArg)
		wantFileError(t, f.WriteOrdered([]int{1}, mpi.Contiguous[int](1+rank)), mpi.ErrBuffer)
		wantFileError(t, f.Write([]float64{1}), mpi.ErrType)
		wantFileError(t, errorIn(f.Seek(-1, io.SeekStart)), mpi.ErrArg)
	})
	wantSame(t, "bytes written", len(content), 0)
}

func TestCollectiveWriteRefusesToGiveAByteTwoValues(t *testing.T) {
	onFile(t, 3, func(t testing.TB, world *mpi.Comm, f *mpi.File) {
		rank := int64(world.Rank())
		mine := []float64{1, 2, 3, 4}
		refused := func(err error, words string) {
			t.Helper()
			if wantFileError(t, err, mpi.ErrArg); !strings.Contains(fmt.Sprint(err), words) {
				t.Errorf("the error is %v, without %q", err, words)
			}
		}
		refused(f.WriteAtAll(mine, 4*rank), "offsets count bytes")
		refused(errorIn(f.IwriteAtAll(mine, []int64{1024, 1 << 22, 1000}[rank]).Wait()), "ranks 0 and 2 overlap, and give byte 1030 ")
		wantSame(t, "size", orPanic(f.Size()) > 1<<22, true) // other stretches are written
		orPanic(0, cmp.Or(f.WriteAtAll(mine, 32*rank), f.WriteAtAll(mine, 64-32*rank), f.WriteAtAll(mine, 0)))

		interleaved := mpi.View[int64]{Layout: mpi.Vector[int64](100, 2, 5).At(int(rank) * 2)}
		orPanic(0, f.SetView(interleaved))
		for _, together := range []string{"true", "false"} {
			orPanic(0, f.SetInfo(mpi.Info{"collective_buffering": together}))
			refused(f.WriteAtAll(slices.Repeat([]int64{rank}, 200), 0), "ranks 0 and 2 overlap, and give byte 40 ")
		}
		orPanic(0, cmp.Or(f.SetAtomicity(true), f.WriteAtAll(slices.Repeat([]int64{rank}, 200), 0)))
	})
}

func TestReadOfACutFileFailsOnEveryRank(t *testing.T) {
	onFile(t, 3, func(t testing.TB, world *mpi.Comm, f *mpi.File) {
		rank, mine := world.Rank(), make([]int32, 4)
		orPanic(0, cmp.Or(f.SetSize(10*4+2), f.SetView(mpi.View[int32]{})))
		want := []int{4, 4, 2}[rank]
		for _, together := range []string{"true", "false"} {
			orPanic(0, f.SetInfo(mpi.Info{"collective_buffering": together}))
			wantSame(t, "count", countAtEnd(f.ReadAtAll(mine, int64(4*rank))), want)
			wantSame(t, "count", countAtEnd(f.IreadAtAll(mine, int64(4*rank)).Wait()), want)
		}
		wantSame(t, "count", countAtEnd(f.ReadOrdered(mine)), want)
		wantSame(t, "count", countAtEnd(f.ReadShared(mine)), 0)
		wantSame(t, "count", countAtEnd(f.IreadAt(mine, 7).Wait()), 3)
		wantSame(t, "count", orPanic(f.ReadAt(mine, 6)).Count, 4)
		wantSame(t, "count", orPanic(f.ReadAtAll(mine[:0], 99)).Count, 0)
	})
}

func TestModeTruncateEmptiesAFileThatAllHaveOpened(t *testing.T) {
	path := filepath.Join(t.TempDir(), "data")
	orPanic(0, os.WriteFile(path, []byte("an older result"), 0o600))
	mpitest.Run(t, 2, func(t testing.TB, world *mpi.Comm) error {
		const mode = mpi.ModeWriteOnly | mpi.ModeTruncate
		wantFileError(t, errorIn(world.FileOpen(path, mpi.ModeReadOnly|mpi.ModeTruncate)), mpi.ErrAmode)
		wantFileError(t, errorIn(world.FileOpen(path+strings.Repeat("x", world.Rank()), mode)), mpi.ErrNotSame)
		wantSame(t, "after a failed open", string(orPanic(os.ReadFile(path))), "an older result")
		orPanic(0, orPanic(world.FileOpen(os.DevNull, mode)).Close())
		f := orPanic(world.FileOpen(path, mode|mpi.ModeAppend))
		return cmp.Or(f.WriteOrdered([]byte{'a' + byte(world.Rank())}), f.Close())
	})
	wantSame(t, "content", string(orPanic(os.ReadFile(path))), "ab")
}
