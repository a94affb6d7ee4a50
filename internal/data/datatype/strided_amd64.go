package datatype

import (
	"unsafe"

	"golang.org/x/sys/cpu"
)

var hasMaskedMoves = cpu.X86.HasAVX512F && cpu.X86.HasAVX512BW && cpu.X86.HasAVX512VL

// shuffle moves several blocks at once: a masked load, a permutation of the
// lanes and a masked store. The masks leave the gaps between blocks untouched,
// for they may be unmapped or belong to another goroutine.
type shuffle struct {
	source           [32]uint8 // for each lane stored, the lane loaded
	load, store      uint32
	dstStep, srcStep int
}

//go:noescape
func shuffle8(dst, src unsafe.Pointer, s *shuffle, steps int) // 16 lanes

//go:noescape
func shuffle16(dst, src unsafe.Pointer, s *shuffle, steps int) // 32 lanes

//go:noescape
func shuffle32(dst, src unsafe.Pointer, s *shuffle, steps int) // 16 lanes

// copyVectors does the first blocks of copyStrided, if four fit one vector
// and there are enough to repay the set-up, and returns how many it did.
func copyVectors(dst unsafe.Pointer, dstStride int, src unsafe.Pointer, srcStride, width, count int) (done int) {
	widest := max(dstStride, srcStride)
	if count < 128 || widest > 16 || min(dstStride, srcStride) < width || !hasMaskedMoves {
		return 0
	}
	shift, vector := 0, 16
	if all := dstStride | srcStride | width; all%4 == 0 {
		shift, vector = 2, 64
	} else if all%2 == 0 {
		shift, vector = 1, 64
	}
	blocks := vector / widest
	if blocks < 4 {
		return 0
	}
	s := shuffle{dstStep: blocks * dstStride, srcStep: blocks * srcStride}
	for block := range blocks {
		for lane := range width >> shift {
			to, from := block*dstStride>>shift+lane, block*srcStride>>shift+lane
			s.source[to] = uint8(from)
			s.store |= 1 << to
			s.load |= 1 << from
		}
	}
	switch steps := count / blocks; shift {
	case 0:
		shuffle8(dst, src, &s, steps)
	case 1:
		shuffle16(dst, src, &s, steps)
	default:
		shuffle32(dst, src, &s, steps)
	}
	return count - count%blocks
}
