package datatype

import (
	"bytes"
	"math/rand/v2"
	"testing"
	"unsafe"
)

func TestStridedCopiesMatchAByteLoopAtEveryWidthAndAlignment(t *testing.T) {
	random, noise := rand.New(rand.NewPCG(1, 2)), rand.NewChaCha8([32]byte{})
	for width := 1; width <= 40; width++ {
		for gap := range 18 {
			for _, strides := range [][2]int{{width, width + gap}, {width + gap, width}, {width + gap, width + 4}, {width, gap}} {
				count, to, from := []int{random.IntN(9) + 1, 128 + random.IntN(70)}[min(1, random.IntN(4))], random.IntN(64), random.IntN(64)
				want, src := make([]byte, to+count*strides[0]+64), make([]byte, from+count*strides[1]+width)
				_, _ = noise.Read(want)
				_, _ = noise.Read(src)
				vectors, plain := bytes.Clone(want), bytes.Clone(want)
				for i := range count {
					copy(want[to+i*strides[0]:][:width], src[from+i*strides[1]:])
				}
				copyStrided(unsafe.Pointer(&vectors[to]), strides[0], unsafe.Pointer(&src[from]), strides[1], width, count)
				copyBlocks(unsafe.Pointer(&plain[to]), strides[0], unsafe.Pointer(&src[from]), strides[1], width, count)
				if !bytes.Equal(vectors, want) || !bytes.Equal(plain, want) {
					t.Fatalf("%d blocks of %d bytes at strides %v: copyStrided right: %v, copyBlocks right: %v",
						count, width, strides, bytes.Equal(vectors, want), bytes.Equal(plain, want))
				}
			}
		}
	}
}
