package reduce

import (
	"unsafe"

	"github.com/navette-mpi/navette/internal/data/reduce/softnum"
)

// complexLoops adds complex numbers as twice as many of their parts.
func complexLoops(parts kernels, product Kernel) kernels {
	add := parts[sum]
	return kernels{
		sum:  func(dst, left, right unsafe.Pointer, count int) { add(dst, left, right, 2*count) },
		prod: product,
	}
}

// complexProduct converts each product to keep the compiler from fusing it with
// the addition, which would make a × b differ from b × a.
func complexProduct(a, b, c, d float64) (re, im float64) {
	return float64(a*c) - float64(b*d), float64(a*d) + float64(b*c)
}

func complexProductLoop[T float32 | float64](dst, left, right unsafe.Pointer, count int) {
	d, l, r := operands[[2]T](dst, left, right, count)
	for i := range d {
		re, im := complexProduct(float64(l[i][0]), float64(l[i][1]), float64(r[i][0]), float64(r[i][1]))
		d[i] = [2]T{T(re), T(im)}
	}
}

func complex32Product(l, r [2]softnum.Half) [2]softnum.Half {
	widen := func(h softnum.Half) float64 { return float64(h.Float32()) }
	re, im := complexProduct(widen(l[0]), widen(l[1]), widen(r[0]), widen(r[1]))
	return [2]softnum.Half{softnum.NewHalf(re), softnum.NewHalf(im)}
}

func wideComplexProduct(f softnum.Format, partSize int) Kernel {
	return func(dst, left, right unsafe.Pointer, count int) {
		for i := range count {
			re, im := 2*i*partSize, (2*i+1)*partSize
			a, b := loadWide(left, re, partSize), loadWide(left, im, partSize)
			c, d := loadWide(right, re, partSize), loadWide(right, im, partSize)
			storeWide(dst, re, partSize, f.Sub(f.Mul(a, c), f.Mul(b, d)))
			storeWide(dst, im, partSize, f.Add(f.Mul(a, d), f.Mul(b, c)))
		}
	}
}
