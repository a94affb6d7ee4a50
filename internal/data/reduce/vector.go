package reduce

import (
	"sync"
	"unsafe"

	"github.com/navette-mpi/navette/internal/data/reduce/vector"
)

// vectorised runs f on whole registers, and loop on the elements that are left.
func vectorised(f vector.Func, width, size int, loop Kernel) Kernel {
	lanes := width / size
	return func(dst, left, right unsafe.Pointer, count int) {
		rest := count & (lanes - 1)
		bytes := (count - rest) * size
		if bytes > 0 {
			f(dst, left, right, bytes)
		}
		if rest > 0 {
			loop(unsafe.Add(dst, bytes), unsafe.Add(left, bytes), unsafe.Add(right, bytes), rest)
		}
	}
}

// registerPair has room for two operands of the widest set.
type registerPair [2][64]byte

var registerPairs = sync.Pool{New: func() any { return new(registerPair) }}

// padded runs f on less than a register, by way of a copy. That pays for 16-bit
// floats, which Go converts slowly.
func padded(f vector.Func, width, size int) Kernel {
	return func(dst, left, right unsafe.Pointer, count int) {
		d, l, r := operands[byte](dst, left, right, count*size)
		pair := registerPairs.Get().(*registerPair)
		*pair = registerPair{}
		copy(pair[0][:], l)
		copy(pair[1][:], r)
		f(unsafe.Pointer(&pair[0]), unsafe.Pointer(&pair[0]), unsafe.Pointer(&pair[1]), width)
		copy(d, pair[0][:])
		registerPairs.Put(pair)
	}
}
