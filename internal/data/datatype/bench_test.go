package datatype

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// benchmarkPieces packs or unpacks b through a buffer the size of a transport's.
func benchmarkPieces(b *testing.B, name string, data Buffer) {
	piece := make([]byte, 16<<10)
	_ = Copy(data, BytesOf(make([]byte, data.Size())))
	for _, direction := range []string{"pack", "unpack"} {
		b.Run(name+"/"+direction, func(b *testing.B) {
			b.SetBytes(int64(data.Size()))
			for b.Loop() {
				for at := 0; at < data.Size(); at += len(piece) {
					if piece := piece[:min(len(piece), data.Size()-at)]; direction == "pack" {
						data.Pack(piece, at)
					} else {
						_ = data.Unpack(piece, at)
					}
				}
			}
		})
	}
}

func BenchmarkEveryOther(b *testing.B) {
	for _, width := range []int{1, 2, 4, 8, 16} {
		for _, size := range []int{64 << 10, 1 << 20} {
			t := must(Vector(size/width, width, 2*width, Byte))
			benchmarkPieces(b, fmt.Sprintf("%dB/%dKiB", width, size>>10), Scratch(t, 1))
		}
	}
}

func BenchmarkLayouts(b *testing.B) {
	type particle struct {
		Position [3]float64
		Kind     uint8
		Charge   float32
		Cell     int16
	}
	benchmarkPieces(b, "structs", must(Slice(make([]particle, 4096))))
	benchmarkPieces(b, "indexed", Scratch(must(IndexedBlock(1, rand.Perm(1 << 15)[:1<<13], Float64.Type())), 1))
	benchmarkPieces(b, "face", Scratch(must(Subarray([]int{66, 66, 66}, []int{64, 64, 1}, []int{1, 1, 1}, OrderC, Float64.Type())), 1))
	column := must(Resized(must(Vector(512, 1, 512, Float64.Type())), 0, 8))
	benchmarkPieces(b, "transpose", Scratch(column, 512))
}

// kept stops the compiler from dropping a call. B.Loop would cost more than Slice.
var kept Buffer

func BenchmarkSlice(b *testing.B) {
	numbers, structs := make([]float64, 1), make([]struct{ X, Y float64 }, 1)
	b.Run("numbers", func(b *testing.B) {
		for range b.N {
			kept, _ = Slice(numbers)
		}
	})
	b.Run("structs", func(b *testing.B) {
		for range b.N {
			kept, _ = Slice(structs)
		}
	})
}

func BenchmarkMakeVector(b *testing.B) {
	for b.Loop() {
		_, _ = Vector(100, 1, 100, Float64.Type())
	}
}
