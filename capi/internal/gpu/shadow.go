package gpu

import (
	"math/bits"
	"sync"
	"unsafe"

	"github.com/navette-mpi/navette/internal/data/datatype"
)

// A Shadow stands for a buffer where the host must compute on it. That of a host buffer is the buffer itself.
type Shadow struct {
	datatype.Buffer
	original datatype.Buffer // if on a device
	scratch  datatype.Buffer // which Base alone may not keep alive
	pooled   *[]byte
}

// pools holds idle memory by the logarithm of its length.
var pools [bits.UintSize]sync.Pool

// ShadowOf takes a buffer from Locate. The data is not yet loaded.
func ShadowOf(b datatype.Buffer) *Shadow {
	if !b.OnDevice() {
		return &Shadow{Buffer: b}
	}
	t := b.Type.OnHost()
	s := &Shadow{Buffer: datatype.Buffer{Count: b.Count, Type: t}, original: b}
	if !t.Predefined() {
		s.scratch = datatype.Scratch(t, b.Count)
		s.Base = s.scratch.Base
		return s
	}
	class := bits.Len(uint(b.Count*t.Extent() - 1))
	if s.pooled, _ = pools[class].Get().(*[]byte); s.pooled == nil {
		s.pooled = new(make([]byte, max(1<<class, 16))) // a smaller one is not aligned
	}
	s.Base = unsafe.Pointer(&(*s.pooled)[0])
	return s
}

// Load copies the data from the device, and returns s.
func (s *Shadow) Load() *Shadow {
	if s.original.OnDevice() {
		_ = datatype.Copy(s.Buffer, s.original) // it fits
	}
	return s
}

// Store copies the first instances to the device.
func (s *Shadow) Store(count int) {
	if s.original.OnDevice() {
		_ = datatype.Copy(s.original, s.Sub(0, count)) // they fit
	}
}

// Release follows the last use of s's memory.
func (s *Shadow) Release() {
	if s.pooled != nil {
		pools[bits.Len(uint(s.Count*s.Type.Extent()-1))].Put(s.pooled)
		s.pooled = nil
	} else if s.scratch.Type != nil {
		s.scratch.FreeScratch()
	}
}
