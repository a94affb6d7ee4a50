package datatype

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"
)

// sample is some instances of a random type, with their model.
type sample struct {
	generator
	one, all model
	layout   Buffer // without memory
}

func forRandomTypes(t *testing.T, rounds uint64, check func(s sample)) {
	var seed uint64
	defer func() {
		if t.Failed() {
			t.Log("seed", seed)
		}
	}()
	for seed = range rounds {
		s := sample{generator: generator{rand.New(rand.NewPCG(seed, 1)), t}}
		s.layout.Type, s.one = s.tree(s.between(0, 4))
		s.layout.Count = s.count()
		if len(s.one.entries) < 12 && s.IntN(4) == 0 {
			s.layout.Count = s.between(5, 300)
		}
		s.all = s.one.times(s.layout.Count)
		if _, span := s.all.trueBounds(); span < 1<<18 {
			check(s)
		}
	}
}

// place gives the sample random memory, with a margin, and returns the index of Base.
func (s sample) place() (b Buffer, memory []byte, origin int) {
	const margin = 64
	lower, span := s.all.trueBounds()
	origin = margin - min(lower, 0)
	memory = make([]byte, origin+max(lower+span, 0)+margin)
	_, _ = rand.NewChaCha8([32]byte{byte(s.Uint32()), byte(s.Uint32()), byte(s.Uint32())}).Read(memory)
	return Buffer{unsafe.Pointer(&memory[origin]), s.layout.Count, s.layout.Type}, memory, origin
}

// encode packs the model scalar by scalar, as the wire or external32 has it.
func (m model) encode(memory []byte, origin int, order binary.AppendByteOrder) (packed []byte) {
	native := binary.NativeEndian
	for _, e := range m.entries {
		width := representations[e.of.kind].memory
		for scalar := range slices.Chunk(memory[origin+e.at:][:e.of.extent], width) {
			switch {
			case width == 8:
				packed = order.AppendUint64(packed, native.Uint64(scalar))
			case e.of.kind == Int:
				packed = order.AppendUint64(packed, uint64(int32(native.Uint32(scalar))))
			case e.of.kind == Uint:
				packed = order.AppendUint64(packed, uint64(native.Uint32(scalar)))
			case width == 4:
				packed = order.AppendUint32(packed, native.Uint32(scalar))
			case width == 2:
				packed = order.AppendUint16(packed, native.Uint16(scalar))
			default:
				packed = append(packed, scalar...)
			}
		}
	}
	return packed
}

// pieces cuts size bytes at random places.
func (g generator) pieces(size int) (cut []interval) {
	longest := []int{3, 40, size + 1}[g.IntN(3)]
	for at := 0; at < size; at = cut[len(cut)-1].high {
		cut = append(cut, interval{at, min(size, at+g.between(1, longest))})
	}
	return cut
}

func TestBoundsFollowTheTypeMap(t *testing.T) {
	forRandomTypes(t, 2000, func(s sample) {
		var got, want [4]int
		got[0], got[1] = s.layout.Type.Bounds()
		got[2], got[3] = s.layout.Type.TrueBounds()
		want[0], want[1] = s.one.bounds()
		want[2], want[3] = s.one.trueBounds()
		if got != want {
			t.Fatalf("bounds and true bounds are %v, want %v", got, want)
		}
	})
}

func TestPackInAnyPiecesFollowsTheTypeMap(t *testing.T) {
	forRandomTypes(t, 1000, func(s sample) {
		b, memory, origin := s.place()
		want := s.all.encode(memory, origin, binary.LittleEndian)
		got, pieces := make([]byte, b.Size()), s.pieces(b.Size())
		for _, piece := range slices.Backward(pieces) {
			b.Pack(got[piece.low:piece.high], piece.low)
		}
		if !bytes.Equal(got, want) {
			t.Fatalf("packed\n%x, want\n%x", got, want)
		}
		want, got = s.all.encode(memory, origin, binary.BigEndian), make([]byte, b.ExternalSize())
		if _, err := b.PackExternalAt(got, 0); err != nil || !bytes.Equal(got, want) {
			t.Fatalf("external32 is\n%x (%v), want\n%x", got, err, want)
		}
	})
}

func TestWritesReachTheTypeMapAndNothingElse(t *testing.T) {
	forRandomTypes(t, 1000, func(s sample) {
		if s.all.overlapsItself() {
			return
		}
		src, source, origin := s.place()
		for name, write := range map[string]func(dst Buffer) error{
			"Copy": func(dst Buffer) error { return Copy(dst, src) },
			"UnpackExternalAt": func(dst Buffer) error {
				_, err := dst.UnpackExternalAt(s.all.encode(source, origin, binary.BigEndian), 0)
				return err
			},
			"Unpack": func(dst Buffer) (err error) {
				packed := s.all.encode(source, origin, binary.LittleEndian)
				for _, piece := range s.pieces(len(packed)) {
					if err = dst.Unpack(packed[piece.low:piece.high], piece.low); err != nil {
						break
					}
				}
				return err
			},
		} {
			got := make([]byte, len(source))
			for i, b := range source {
				got[i] = ^b
			}
			want := slices.Clone(got)
			for _, at := range s.all.bytes() {
				want[origin+at] = source[origin+at]
			}
			if err := write(Buffer{unsafe.Pointer(&got[origin]), src.Count, src.Type}); err != nil || !bytes.Equal(got, want) {
				t.Fatalf("%s left\n%x (%v), want\n%x", name, got, err, want)
			}
		}
	})
}

func TestRunsListTheTypeMap(t *testing.T) {
	forRandomTypes(t, 1000, func(s sample) {
		var runs model
		for offset, length := range s.layout.Runs() {
			runs.place(offset, length, modelOf(Byte))
		}
		if !slices.Equal(runs.bytes(), s.all.bytes()) {
			t.Fatalf("runs cover %v, want %v", runs.bytes(), s.all.bytes())
		}
	})
}

func TestElementsAreCountedAtEveryLength(t *testing.T) {
	forRandomTypes(t, 500, func(s sample) {
		size := 0
		for i, e := range s.all.entries {
			if n, ok := s.layout.Type.ElementsIn(size); n != i || !ok || s.layout.Type.SizeOfElements(i) != size {
				t.Fatalf("%d bytes hold %d elements (%v), want %d, which take %d", size, n, ok, i, s.layout.Type.SizeOfElements(i))
			}
			if _, ok := s.layout.Type.ElementsIn(size + 1); ok != (e.of.size == 1) {
				t.Fatalf("one byte into a %v counts as whole: %v", e.of, ok)
			}
			size += e.of.size
		}
	})
}

func TestOverlapsAreFoundExactly(t *testing.T) {
	forRandomTypes(t, 1000, func(s sample) {
		if err := s.layout.CheckWritable(); (err != nil) != s.all.overlapsItself() {
			t.Fatalf("CheckWritable returned %v", err)
		}
		a, memory, origin := s.place()
		b, other := a, s.all
		if s.IntN(2) == 0 {
			b.Type, other = s.tree(s.IntN(3))
			other = other.times(b.Count)
		}
		distance := s.between(-64, 63)
		b.Base = unsafe.Pointer(&memory[origin+distance])
		used := make([]bool, len(memory))
		for _, at := range s.all.bytes() {
			used[origin+at] = true
		}
		want := slices.ContainsFunc(other.bytes(), func(at int) bool {
			at += origin + distance
			return 0 <= at && at < len(used) && used[at]
		})
		if Overlap(a, b) != want || Overlap(b, a) != want {
			t.Fatalf("Overlap is %v and %v, want %v", Overlap(a, b), Overlap(b, a), want)
		}
	})
}

func TestScratchHoldsAnyLayout(t *testing.T) {
	forRandomTypes(t, 500, func(s sample) {
		src, memory, origin := s.place()
		scratch, got := Scratch(src.Type, src.Count), make([]byte, src.Size())
		if err := Copy(scratch, src); err != nil {
			t.Fatal(err)
		}
		for i := range src.Count {
			scratch.Sub(i, 1).Pack(got[i*src.Type.Size():][:src.Type.Size()], 0)
		}
		if want := s.all.encode(memory, origin, binary.LittleEndian); !bytes.Equal(got, want) {
			t.Fatalf("scratch holds\n%x, want\n%x", got, want)
		}
	})
}
