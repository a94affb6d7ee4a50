package rma

import (
	"math"
	"math/bits"
	"os"
	"sync/atomic"
	"unsafe"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/data/datatype"
)

// memory is one rank's part of a window, as this process addresses it. Every
// pointer made from it has been checked against its bounds, in this file.
type memory struct {
	base       unsafe.Pointer                        `c:"shared"`
	size, unit int                                   `c:"shared"`
	control    *control                              `c:"shared"`
	regions    *regions                              // of a dynamic window, in place of base and size
	segment    *segment                              // if it lies in one
	onDevice   func(datatype.Buffer) datatype.Buffer // see Spec.Locate
}

// control is what all who reach a rank's memory share. It may lie in a segment,
// so it holds no pointer. Gate and locks have a cache line each.
type control struct {
	gate gate `c:"shared"`
	_    [cacheLine - 8]byte

	locks              [lockNames]lockWord
	offset, size, unit int64        // of the memory within the segment
	process            atomic.Int64 // stored last
	_                  [cacheLine - 8*lockNames - 32]byte
}

func (c *control) publish(offset int64, size, unit int) {
	c.offset, c.size, c.unit = offset, int64(size), int64(unit)
	c.process.Store(int64(os.Getpid()))
}

// A Place is Count instances of Type in a rank's part of the window, from a displacement on.
type Place struct {
	Rank, Disp int
	Count      int
	Type       *datatype.Type
}

// shape returns p as a buffer without an address.
func (p *Place) shape() datatype.Buffer { return datatype.Buffer{Count: p.Count, Type: p.Type} }

// bounds are those of a rank's memory, which may exceed this host's int.
type bounds struct{ size, unit int64 }

// offsetOf returns where p starts, in bytes, if all its data lies within b.
func (b bounds) offsetOf(p *Place) (int64, error) {
	low, high, err := p.shape().CheckedSpan()
	if err != nil {
		return 0, err
	}
	if p.Disp < 0 {
		return 0, fault.New(fault.Disp, "the displacement is negative (%d)", p.Disp)
	}
	carry, product := bits.Mul64(uint64(p.Disp), uint64(b.unit))
	offset := int64(product)
	if carry != 0 || product > math.MaxInt64/2 || int64(low) < -offset || int64(high) > b.size-offset {
		if first, end := int64(low), int64(high); b.unit > 1 && first%b.unit == 0 && end%b.unit == 0 && p.Disp < math.MaxInt/2 {
			return 0, fault.New(fault.RMARange, "the access covers elements %d to %d, but rank %d has %d in the window",
				int64(p.Disp)+first/b.unit, int64(p.Disp)+end/b.unit-1, p.Rank, b.size/b.unit)
		}
		return 0, fault.New(fault.RMARange, "the access covers bytes %d to %d from displacement %d, but rank %d has %d units of %d bytes in the window",
			low, high, p.Disp, p.Rank, b.size/b.unit, b.unit)
	}
	return offset, nil
}

// locate returns the buffer that p names, which has data, if it lies within m.
func (m *memory) locate(p *Place) (b datatype.Buffer, err error) {
	b = p.shape()
	if m.regions != nil {
		b.Base, err = m.regions.locate(p, m.unit)
	} else if offset, outside := (bounds{int64(m.size), int64(m.unit)}).offsetOf(p); outside == nil {
		b.Base = unsafe.Add(m.base, offset)
	} else {
		err = outside
	}
	if m.onDevice != nil && err == nil {
		b = m.onDevice(b)
	}
	return b, err
}

// word returns the address of width bytes at a displacement, or nil unless they lie within m, on the host, and are aligned.
func (m *memory) word(disp, width int) unsafe.Pointer {
	carry, offset := bits.Mul(uint(disp), uint(m.unit))
	if carry != 0 || m.size < width || offset > uint(m.size-width) || m.onDevice != nil {
		return nil
	}
	if at := unsafe.Add(m.base, offset); uintptr(at)&uintptr(width-1) == 0 {
		return at
	}
	return nil
}

// bytes returns nil unless the host can address the memory.
func (m *memory) bytes() []byte {
	if m.onDevice != nil {
		return nil
	}
	return unsafe.Slice((*byte)(m.base), m.size)
}
