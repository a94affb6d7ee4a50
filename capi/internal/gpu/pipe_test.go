package gpu

import (
	"bytes"
	"math/rand/v2"
	"testing"
	"unsafe"

	"github.com/navette-mpi/navette/internal/data/datatype"
)

// lazyDriver has one allocation, and copies only when it is waited for.
type lazyDriver struct {
	Driver
	memory  []byte
	streams [][]func()
}

func newLazyDriver(size int) (*lazyDriver, datatype.Buffer) {
	d := &lazyDriver{memory: make([]byte, size)}
	clear(contexts)
	Attach(d, &Watch{Loads: new(uint64(1))})
	return d, Locate(datatype.BytesOf(d.memory))
}

func (d *lazyDriver) Holds(address uintptr) bool {
	_, found := d.Find(address)
	return found
}

func (d *lazyDriver) Find(address uintptr) (Allocation, bool) {
	a := Allocation{Base: uintptr(unsafe.Pointer(&d.memory[0])), Size: len(d.memory)}
	return a, a.roomAt(address) > 0
}

func (d *lazyDriver) NewStream(Context) Stream {
	d.streams = append(d.streams, nil)
	return Stream{Handle: uintptr(len(d.streams) - 1)}
}

func (d *lazyDriver) AllocatePinned(_ Context, size int) []byte { return make([]byte, size) }

func (d *lazyDriver) Enqueue(s Stream, to, from uintptr, size int) {
	d.streams[s.Handle] = append(d.streams[s.Handle], func() { copy(bytesAt(to, size), bytesAt(from, size)) })
}

func (d *lazyDriver) Wait(s Stream) {
	for _, command := range d.streams[s.Handle] {
		command()
	}
	d.streams[s.Handle] = nil
}

func TestPipesTakePiecesInAnyOrder(t *testing.T) {
	for seed := range uint64(12) {
		random := rand.New(rand.NewPCG(seed, 1))
		d, b := newLazyDriver(1 + random.IntN(6*chunkSize))
		want, got := make([]byte, b.Count), make([]byte, b.Count)
		_, _ = rand.NewChaCha8([32]byte{byte(seed)}).Read(want) // it never fails
		var pieces [][2]int
		for at := 0; at < b.Count; at = pieces[len(pieces)-1][1] {
			pieces = append(pieces, [2]int{at, min(b.Count, at+1+random.IntN(chunkSize*(1+int(seed%3))/2))})
		}
		for range seed % 4 * 3 {
			i, j := random.IntN(len(pieces)), random.IntN(len(pieces))
			pieces[i], pieces[j] = pieces[j], pieces[i]
		}
		in, out := b.OpenPipe(b.Count, true), b.OpenPipe(b.Count, false)
		for _, piece := range pieces {
			in.Move(want[piece[0]:piece[1]], piece[0])
		}
		in.Close()
		for _, piece := range append(pieces, pieces[0]) {
			out.Move(got[piece[0]:piece[1]], piece[0])
		}
		out.Close()
		if !bytes.Equal(d.memory, want) || !bytes.Equal(got, want) || lent.Load() != 0 || len(d.streams) > depth {
			t.Fatalf("seed %d: the data differs, or %d of %d chunks are still lent", seed, lent.Load(), len(d.streams))
		}
	}
}

func TestManyPipesShareBoundedMemory(t *testing.T) {
	const pipes = 3 * mostLent
	d, b := newLazyDriver(8 * chunkSize)
	for i := range pipes {
		d.memory[i] = byte(i)
		p, piece := b.OpenPipe(b.Count, i%2 == 0), []byte{byte(i * (1 - i%2))}
		defer p.Close()
		if p.Move(piece, i); piece[0] != byte(i) {
			t.Fatalf("pipe %d has read %d", i, piece[0])
		}
	}
	if len(d.streams) > mostLent+1 {
		t.Errorf("%d pipes have %d chunks", pipes, len(d.streams))
	}
}
