//go:build !windows

package reduce

import "unsafe"

// withX87 has the processor add and multiply long doubles. Windows is left out
// because it sets the x87 unit to round to 53 bits.
func withX87(k kernels) kernels {
	k[sum], k[prod] = x87Sum, x87Prod
	return k
}

//go:noescape
func x87Sum(dst, left, right unsafe.Pointer, count int)

//go:noescape
func x87Prod(dst, left, right unsafe.Pointer, count int)
