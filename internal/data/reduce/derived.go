package reduce

import (
	"unsafe"

	"github.com/navette-mpi/navette/internal/data/datatype"
)

// overElements turns a kernel for arrays of element into one for t, which must
// be made of whole elements. It touches nothing in the gaps between them.
func overElements(t, element *datatype.Type, kernel Kernel) Kernel {
	first, _ := element.TrueBounds()
	filled := 0 // bytes of data in an element's memory
	for _, length := range (datatype.Buffer{Count: 1, Type: element}).Runs() {
		filled += length
	}
	unpadded := filled == element.Extent()
	return func(dst, left, right unsafe.Pointer, count int) {
		// Padding cuts an element into several runs. It is reduced where it starts,
		// and done is how much of the data that follows belongs to it.
		done := 0
		for offset, length := range (datatype.Buffer{Count: count, Type: t}).Runs() {
			for done < length {
				at, elements := offset+done-first, 1
				if unpadded {
					elements = max(1, (length-done)/filled)
				}
				kernel(unsafe.Add(dst, at), unsafe.Add(left, at), unsafe.Add(right, at), elements)
				done += elements * filled
			}
			done -= length
		}
	}
}

// assign copies count instances of t, unless they are the same.
func assign(dst, src unsafe.Pointer, count int, t *datatype.Type) {
	if dst == src {
		return
	}
	err := datatype.Copy(datatype.Buffer{Base: dst, Count: count, Type: t}, datatype.Buffer{Base: src, Count: count, Type: t})
	if err != nil {
		panic(err) // buffers of one type and count always fit
	}
}
