package reduce

import (
	"unsafe"

	"golang.org/x/sys/cpu"

	"github.com/navette-mpi/navette/internal/data/reduce/softnum"
)

// loadWide reads a number of 16 bytes, or the 12 of a 386's long double.
func loadWide(base unsafe.Pointer, offset, size int) softnum.Uint128 {
	first, second := (*uint64)(unsafe.Add(base, offset)), unsafe.Add(base, offset+8)
	switch {
	case cpu.IsBigEndian:
		return softnum.Uint128{High: *first, Low: *(*uint64)(second)}
	case size < 16:
		return softnum.Uint128{High: uint64(*(*uint32)(second)), Low: *first}
	}
	return softnum.Uint128{High: *(*uint64)(second), Low: *first}
}

func storeWide(base unsafe.Pointer, offset, size int, x softnum.Uint128) {
	first, second := (*uint64)(unsafe.Add(base, offset)), unsafe.Add(base, offset+8)
	switch {
	case cpu.IsBigEndian:
		*first, *(*uint64)(second) = x.High, x.Low
	case size < 16:
		*first, *(*uint32)(second) = x.Low, uint32(x.High)
	default:
		*first, *(*uint64)(second) = x.Low, x.High
	}
}

func wideLoop(size int, combine func(a, b softnum.Uint128) softnum.Uint128) Kernel {
	return func(dst, left, right unsafe.Pointer, count int) {
		for at := 0; at < count*size; at += size {
			storeWide(dst, at, size, combine(loadWide(left, at, size), loadWide(right, at, size)))
		}
	}
}

func wideLoops(f softnum.Format, size int) kernels {
	return kernels{
		sum: wideLoop(size, f.Add), prod: wideLoop(size, f.Mul),
		minimum: wideLoop(size, f.Min), maximum: wideLoop(size, f.Max),
	}
}

func int128Loops() kernels {
	const size = 16
	bitwise := func(loop Kernel) Kernel {
		return func(dst, left, right unsafe.Pointer, count int) { loop(dst, left, right, 2*count) }
	}
	logical := func(combine func(a, b bool) bool) Kernel {
		return wideLoop(size, func(a, b softnum.Uint128) softnum.Uint128 {
			return softnum.Uint128{Low: uint64(truth(combine(!a.IsZero(), !b.IsZero())))}
		})
	}
	extreme := func(least bool) Kernel {
		return wideLoop(size, func(a, b softnum.Uint128) softnum.Uint128 {
			if a.LessSigned(b) == least {
				return a
			}
			return b
		})
	}
	return kernels{
		sum: wideLoop(size, softnum.Uint128.Add), prod: wideLoop(size, softnum.Uint128.Mul),
		minimum: extreme(true), maximum: extreme(false),
		band: bitwise(bandLoop[uint64]), bor: bitwise(borLoop[uint64]), bxor: bitwise(bxorLoop[uint64]),
		land: logical(func(a, b bool) bool { return a && b }),
		lor:  logical(func(a, b bool) bool { return a || b }),
		lxor: logical(func(a, b bool) bool { return a != b }),
	}
}
