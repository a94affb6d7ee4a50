package reduce

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/data/reduce/softnum"
	"github.com/navette-mpi/navette/internal/data/reduce/vector"
)

func pointer[T any](s []T) unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(s)) }

// hardBytes returns elements rich in zeros, infinities, NaNs and extreme integers.
func hardBytes(random *rand.Rand, kind datatype.Kind, length int) []byte {
	size := kind.Type().Extent()
	data := make([]byte, length+size)
	heads := []uint16{0, 0x8000, 0x7fff, 0xffff, 0x7c00, 0xfc00, 0x7f80, 0xff80, 0x7ff0, 0xfff0, 0x3c01, 0x3f81, 1}
	for at := 0; at < length; at += size {
		word := random.Uint64()
		switch random.IntN(3) {
		case 0:
			word = uint64(heads[random.IntN(len(heads))]) << 48
		case 1:
			word = word&^(0x7e<<56) | 0x3e<<56 // near one another, so that sums round
		}
		for i := range size {
			data[at+i] = byte(word >> (8 * (8 - size + i)))
		}
	}
	return data[:length]
}

func isNaN(kind datatype.Kind, element []byte) bool {
	switch p := pointer(element); kind {
	case datatype.Float16:
		return math.IsNaN(float64((*softnum.Half)(p).Float32()))
	case datatype.BFloat16:
		return math.IsNaN(float64((*softnum.Brain)(p).Float32()))
	case datatype.Float32:
		return math.IsNaN(float64(*(*float32)(p)))
	case datatype.Float64:
		return math.IsNaN(*(*float64)(p))
	}
	return false
}

func TestVectorKernelsMatchTheGoLoops(t *testing.T) {
	loops := newTable(&vector.Set{})
	for _, set := range vector.Available() {
		table := newTable(set)
		for kind := range vectorElements {
			t.Run(set.Name+"/"+kind.String(), func(t *testing.T) {
				for o := range vector.Operations {
					if loops[kind][o] != nil {
						compareKernels(t, kind, o, table[kind][o], loops[kind][o])
					}
				}
			})
		}
	}
}

// compareKernels tries every offset of each operand, and lengths around every
// boundary between unrolled loop, single registers and tail, between sentinels.
func compareKernels(t *testing.T, kind datatype.Kind, o vector.Operation, kernel, loop Kernel) {
	const room, margin = 4096, 64
	random, size := rand.New(rand.NewPCG(uint64(kind), uint64(o))), kind.Type().Extent()
	left, right := hardBytes(random, kind, room), hardBytes(random, kind, room)
	want := make([]byte, room)
	loop(pointer(want), pointer(left), pointer(right), room/size)
	sentinels := bytes.Repeat([]byte{0xa5}, room+3*margin)
	place := func(data []byte, offset int) []byte {
		memory := slices.Clone(sentinels[:len(data)+3*margin])
		copy(memory[margin+offset:], data)
		return memory
	}
	for trial := range 3 * margin {
		count := max(0, 16*(trial%41)/size+trial%3-1)
		if trial < 3 {
			count = room / size
		}
		n := count * size
		offsets := [3]int{trial % margin, trial * 7 % margin, (trial*13 + 5) % margin}
		memory := [3][]byte{place(sentinels[:n], offsets[0]), place(left[:n], offsets[1]), place(right[:n], offsets[2])}
		at := func(i int) []byte { return memory[i][margin+offsets[i]:] }
		dst := trial % 3
		kernel(pointer(at(dst)), pointer(at(1)), pointer(at(2)), count)
		for i := 0; i < n; i += size {
			if got := at(dst)[i : i+size]; !bytes.Equal(got, want[i:i+size]) && (!isNaN(kind, got) || !isNaN(kind, want[i:])) {
				t.Fatalf("operation %d, element %d of %d: %x and %x give %x, want %x",
					o, i/size, count, left[i:i+size], right[i:i+size], got, want[i:i+size])
			}
		}
		if copy(at(dst), sentinels[:n]); !bytes.Equal(memory[dst], sentinels[:len(memory[dst])]) {
			t.Fatalf("operation %d on %d elements wrote outside them", o, count)
		}
	}
}

func BenchmarkKernels(b *testing.B) {
	names := []string{sum: "sum", prod: "prod", minimum: "min", maximum: "max"}
	kinds := []datatype.Kind{datatype.Float64, datatype.Float16, datatype.BFloat16, datatype.Int64, datatype.Int8, datatype.LongDouble}
	for _, set := range append(vector.Available(), &vector.Set{Name: "Go"}) {
		table := newTable(set)
		for _, kind := range kinds {
			for o, name := range names {
				for _, size := range []int{8 << 10, 128 << 10, 4 << 20} {
					b.Run(fmt.Sprintf("%v/%s/%dKiB/%s", kind, name, size>>10, set.Name), func(b *testing.B) {
						dst, left, right := make([]byte, size), bytes.Repeat([]byte{0x3f}, size), bytes.Repeat([]byte{0x3e}, size)
						b.SetBytes(int64(size))
						for b.Loop() {
							table[kind][o](pointer(dst), pointer(left), pointer(right), size/kind.Type().Extent())
						}
					})
				}
			}
		}
	}
}
