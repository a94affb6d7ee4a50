package datatype

import "unsafe"

// copyStrided copies count blocks of width bytes, at any alignment.
func copyStrided(dst unsafe.Pointer, dstStride int, src unsafe.Pointer, srcStride, width, count int) {
	if done := copyVectors(dst, dstStride, src, srcStride, width, count); done < count {
		copyBlocks(unsafe.Add(dst, done*dstStride), dstStride, unsafe.Add(src, done*srcStride), srcStride, width, count-done)
	}
}

// copyBlocks is copyStrided in plain Go.
func copyBlocks(dst unsafe.Pointer, dstStride int, src unsafe.Pointer, srcStride, width, count int) {
	switch {
	case width == 8:
		copyEach[[8]byte](dst, dstStride, src, srcStride, count)
	case width == 4:
		copyEach[[4]byte](dst, dstStride, src, srcStride, count)
	case width == 16:
		copyEach[[16]byte](dst, dstStride, src, srcStride, count)
	case width == 2:
		copyEach[[2]byte](dst, dstStride, src, srcStride, count)
	case width == 1:
		copyEach[[1]byte](dst, dstStride, src, srcStride, count)
	case width < 4:
		copyEnds[[2]byte](dst, dstStride, src, srcStride, width, count)
	case width < 8:
		copyEnds[[4]byte](dst, dstStride, src, srcStride, width, count)
	case width < 16:
		copyEnds[[8]byte](dst, dstStride, src, srcStride, width, count)
	case width <= 32:
		copyEnds[[16]byte](dst, dstStride, src, srcStride, width, count)
	default:
		for i := range count {
			copy(unsafe.Slice((*byte)(unsafe.Add(dst, i*dstStride)), width),
				unsafe.Slice((*byte)(unsafe.Add(src, i*srcStride)), width))
		}
	}
}

// copyEach copies blocks of one W. The pointers never step past the last block.
func copyEach[W any](dst unsafe.Pointer, dstStride int, src unsafe.Pointer, srcStride, count int) {
	for ; count > 4; count -= 4 {
		*(*W)(dst) = *(*W)(src)
		*(*W)(unsafe.Add(dst, dstStride)) = *(*W)(unsafe.Add(src, srcStride))
		dst, src = unsafe.Add(dst, 2*dstStride), unsafe.Add(src, 2*srcStride)
		*(*W)(dst) = *(*W)(src)
		*(*W)(unsafe.Add(dst, dstStride)) = *(*W)(unsafe.Add(src, srcStride))
		dst, src = unsafe.Add(dst, 2*dstStride), unsafe.Add(src, 2*srcStride)
	}
	for i := range count {
		*(*W)(unsafe.Add(dst, i*dstStride)) = *(*W)(unsafe.Add(src, i*srcStride))
	}
}

// copyEnds copies blocks of between one and two W, as a W at each end.
func copyEnds[W any](dst unsafe.Pointer, dstStride int, src unsafe.Pointer, srcStride, width, count int) {
	last := width - int(unsafe.Sizeof(*new(W)))
	for i := range count {
		to, from := unsafe.Add(dst, i*dstStride), unsafe.Add(src, i*srcStride)
		*(*W)(to) = *(*W)(from)
		*(*W)(unsafe.Add(to, last)) = *(*W)(unsafe.Add(from, last))
	}
}
