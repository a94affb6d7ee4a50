package datatype

import (
	"math/bits"
	"unsafe"

	"github.com/navette-mpi/navette/internal/base/fault"
)

// Buffer is Count instances of Type, the first at Base. The zero value is empty.
// Base is nil when the type's displacements are addresses (MPI_BOTTOM).
type Buffer struct {
	Base  unsafe.Pointer `c:"shared"`
	Count int            `c:"shared"`
	Type  *Type          `c:"shared"`
}

// firstAddress is the lowest address that can hold data.
const firstAddress = 4096

// BytesOf returns b as a buffer of Byte.
func BytesOf(b []byte) Buffer { return Buffer{unsafe.Pointer(unsafe.SliceData(b)), len(b), Byte} }

// NewBuffer checks a buffer argument of a C call.
func NewBuffer(base unsafe.Pointer, count int, t *Type) (Buffer, error) {
	b := Buffer{base, count, t}
	if t != nil && t.element == t && uint(count) < 1<<(bits.UintSize-8) && base != nil {
		return b, nil
	}
	if err := b.check(); err != nil {
		return Buffer{}, err
	}
	return b, nil
}

func (b Buffer) check() error {
	if err := checkBlock("count", b.Count, b.Type); err != nil {
		return err
	}
	if !b.Type.Committed() {
		return fault.New(fault.Type, "the datatype is not committed: call MPI_Type_commit first")
	}
	span, err := b.checkedSpan()
	if err == nil && b.Base == nil && span.length() > 0 && uint(span.low) < firstAddress {
		return fault.New(fault.Buffer, "the buffer is null, and the datatype's displacements are not addresses")
	}
	return err
}

func (b Buffer) checkedSpan() (interval, error) {
	if b.Count == 0 || b.Type.size == 0 {
		return interval{}, nil
	}
	var c checked
	c.mul(b.Count, max(b.Type.size, b.Type.external))
	span := c.sweep(b.Type.data, 0, b.Count, b.Type.extent)
	if c.sub(span.high, span.low); c.overflowed {
		return interval{}, fault.New(fault.Count, "the size or extent of %d instances of %v overflows %d bits",
			b.Count, b.Type, bits.UintSize)
	}
	return span, nil
}

// Span returns the offsets from Base of the first byte of data and of the byte after the last.
func (b Buffer) Span() (low, high int) {
	if b.Size() == 0 {
		return 0, 0
	}
	reach := (b.Count - 1) * b.Type.extent
	return b.Type.data.low + min(reach, 0), b.Type.data.high + max(reach, 0)
}

// Size returns the bytes of b on the wire.
func (b Buffer) Size() int {
	if b.Count == 0 {
		return 0
	}
	return b.Count * b.Type.size
}

// Bytes returns b's memory, if that already has wire form.
func (b Buffer) Bytes() ([]byte, bool) {
	if b.Count == 0 {
		return nil, true
	}
	t := b.Type
	if b.Count > t.wireUpTo {
		return nil, false
	}
	return unsafe.Slice((*byte)(unsafe.Add(b.Base, t.wire.offset)), b.Count*t.size), true
}

// Sub returns count instances, starting first extents from Base.
func (b Buffer) Sub(first, count int) Buffer {
	if count != 0 && b.Type.size != 0 { // with no data there, the pointer could leave its object
		b.Base = unsafe.Add(b.Base, first*b.Type.extent)
	}
	b.Count = count
	return b
}

// Pack fills dst with b's wire form from byte offset on. The range must lie within Size.
func (b Buffer) Pack(dst []byte, offset int) {
	if offset < 0 || len(dst) > b.Size()-offset {
		panic("datatype: Pack past the end of the buffer")
	}
	if memory, ok := b.Bytes(); ok {
		copy(dst, memory[offset:])
		return
	}
	if b.OnDevice() && b.moveOnDevice(dst, offset, false) {
		return
	}
	m := mover{base: b.Base}
	m.instances(b.Type.wire, b.Count, b.Type.extent, dst, offset)
}

// Unpack stores src, which is b's wire form from byte offset on. Bytes past Size
// are dropped, with an error of class Truncate. Pieces may come in any order,
// except that on a 32-bit host the pieces of one int must come in order.
func (b Buffer) Unpack(src []byte, offset int) error {
	if size := b.Size(); offset < 0 || len(src) > size-offset {
		if 0 <= offset && offset < size {
			_ = b.Unpack(src[:size-offset], offset) // truncation is the error to report
		}
		return errTruncated(offset+len(src), size)
	}
	if memory, ok := b.Bytes(); ok {
		copy(memory[offset:], src)
		return nil
	}
	if b.OnDevice() && b.moveOnDevice(src, offset, true) {
		return nil
	}
	m := mover{base: b.Base, unpack: true}
	if m.instances(b.Type.wire, b.Count, b.Type.extent, src, offset); m.unfit {
		return fault.New(fault.Conversion, "a value does not fit this host's %d-bit int or uint: use int64 or uint64", bits.UintSize)
	}
	return nil
}

func errTruncated(size, room int) error {
	return fault.New(fault.Truncate, "%d bytes of data do not fit a buffer of %d bytes", size, room)
}

// Copy moves the data of src to the start of dst, as a message would. If there
// is too much, it copies what fits and returns an error of class Truncate.
func Copy(dst, src Buffer) error {
	if from, ok := src.Bytes(); ok {
		return dst.Unpack(from, 0)
	}
	size := min(src.Size(), dst.Size())
	var err error
	if to, ok := dst.Bytes(); ok {
		src.Pack(to[:size], 0)
	} else if dst.OnDevice() || src.OnDevice() {
		err = copyWithDevice(dst, src, size)
	} else {
		err = copyInPieces(dst, src, size)
	}
	if size < src.Size() {
		return errTruncated(src.Size(), size)
	}
	return err
}

func copyInPieces(dst, src Buffer, size int) error {
	var stage [tileSize]byte
	return copyThrough(stage[:], dst, src, size)
}

func copyThrough(stage []byte, dst, src Buffer, size int) error {
	for offset := 0; offset < size; offset += len(stage) {
		piece := stage[:min(len(stage), size-offset)]
		src.Pack(piece, offset)
		if err := dst.Unpack(piece, offset); err != nil {
			return err
		}
	}
	return nil
}
