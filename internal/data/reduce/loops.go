package reduce

import (
	"unsafe"

	"github.com/navette-mpi/navette/internal/data/reduce/softnum"
)

// The loops are spelled out because the compiler does not inline an operation
// that is passed as a function. They define what the vector kernels must compute.

type integer interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64
}

type ordered interface{ integer | float32 | float64 }

// operands views a kernel's arguments as slices. T holds no pointers, and for
// such types the processors that Navette runs on need no alignment.
func operands[T any](dst, left, right unsafe.Pointer, count int) (d, l, r []T) {
	return unsafe.Slice((*T)(dst), count), unsafe.Slice((*T)(left), count), unsafe.Slice((*T)(right), count)
}

func elementwise[T any](combine func(left, right T) T) Kernel {
	return func(dst, left, right unsafe.Pointer, count int) {
		d, l, r := operands[T](dst, left, right, count)
		for i := range d {
			d[i] = combine(l[i], r[i])
		}
	}
}

func realLoops[T ordered]() kernels {
	return kernels{sum: sumLoop[T], prod: prodLoop[T], minimum: minLoop[T], maximum: maxLoop[T]}
}

func integerLoops[T integer]() kernels {
	k := realLoops[T]()
	k[band], k[bor], k[bxor] = bandLoop[T], borLoop[T], bxorLoop[T]
	k[land], k[lor], k[lxor] = landLoop[T], lorLoop[T], lxorLoop[T]
	return k
}

func sumLoop[T ordered](dst, left, right unsafe.Pointer, count int) {
	d, l, r := operands[T](dst, left, right, count)
	for i := range d {
		d[i] = l[i] + r[i]
	}
}

func prodLoop[T ordered](dst, left, right unsafe.Pointer, count int) {
	d, l, r := operands[T](dst, left, right, count)
	for i := range d {
		d[i] = l[i] * r[i]
	}
}

func minLoop[T ordered](dst, left, right unsafe.Pointer, count int) {
	d, l, r := operands[T](dst, left, right, count)
	for i := range d {
		d[i] = min(l[i], r[i])
	}
}

func maxLoop[T ordered](dst, left, right unsafe.Pointer, count int) {
	d, l, r := operands[T](dst, left, right, count)
	for i := range d {
		d[i] = max(l[i], r[i])
	}
}

func bandLoop[T integer](dst, left, right unsafe.Pointer, count int) {
	d, l, r := operands[T](dst, left, right, count)
	for i := range d {
		d[i] = l[i] & r[i]
	}
}

func borLoop[T integer](dst, left, right unsafe.Pointer, count int) {
	d, l, r := operands[T](dst, left, right, count)
	for i := range d {
		d[i] = l[i] | r[i]
	}
}

func bxorLoop[T integer](dst, left, right unsafe.Pointer, count int) {
	d, l, r := operands[T](dst, left, right, count)
	for i := range d {
		d[i] = l[i] ^ r[i]
	}
}

func landLoop[T integer](dst, left, right unsafe.Pointer, count int) {
	d, l, r := operands[T](dst, left, right, count)
	for i := range d {
		d[i] = T(truth(l[i] != 0) & truth(r[i] != 0))
	}
}

func lorLoop[T integer](dst, left, right unsafe.Pointer, count int) {
	d, l, r := operands[T](dst, left, right, count)
	for i := range d {
		d[i] = T(truth(l[i]|r[i] != 0))
	}
}

func lxorLoop[T integer](dst, left, right unsafe.Pointer, count int) {
	d, l, r := operands[T](dst, left, right, count)
	for i := range d {
		d[i] = T(truth(l[i] != 0) ^ truth(r[i] != 0))
	}
}

func truth(b bool) uint8 {
	if b {
		return 1
	}
	return 0
}

type halfFloat interface {
	softnum.Half | softnum.Brain
	Float32() float32
}

// halfLoops computes in float32. With more than twice the precision, rounding
// to it first does not change the rounded result.
func halfLoops[H halfFloat](round func(float64) H) kernels {
	return kernels{
		sum:     elementwise(func(a, b H) H { return round(float64(a.Float32() + b.Float32())) }),
		prod:    elementwise(func(a, b H) H { return round(float64(a.Float32() * b.Float32())) }),
		minimum: elementwise(func(a, b H) H { return round(float64(min(a.Float32(), b.Float32()))) }),
		maximum: elementwise(func(a, b H) H { return round(float64(max(a.Float32(), b.Float32()))) }),
	}
}
