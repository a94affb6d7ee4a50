package datatype

import (
	"github.com/navette-mpi/navette/internal/base/fault"
)

// ExternalSize returns the bytes of one instance in external32.
func (t *Type) ExternalSize() int { return t.external }

// ExternalSize returns the bytes of b in external32.
func (b Buffer) ExternalSize() int {
	if b.Count == 0 {
		return 0
	}
	return b.Count * b.Type.external
}

// PackAt writes all of b into packed at position, in wire form, and returns the
// position after it: MPI_Pack. After an error the position is unchanged.
func (b Buffer) PackAt(packed []byte, position int) (int, error) {
	return advance(packed, position, b.Size(), func(room []byte) error {
		b.Pack(room, 0)
		return nil
	})
}

// UnpackAt undoes PackAt.
func (b Buffer) UnpackAt(packed []byte, position int) (int, error) {
	return advance(packed, position, b.Size(), func(data []byte) error { return b.Unpack(data, 0) })
}

// PackExternalAt is PackAt in external32: MPI_Pack_external.
func (b Buffer) PackExternalAt(packed []byte, position int) (int, error) {
	return advance(packed, position, b.ExternalSize(), func(room []byte) error { return b.moveExternal(room, false) })
}

// UnpackExternalAt undoes PackExternalAt.
func (b Buffer) UnpackExternalAt(packed []byte, position int) (int, error) {
	return advance(packed, position, b.ExternalSize(), func(data []byte) error { return b.moveExternal(data, true) })
}

func (b Buffer) moveExternal(packed []byte, unpack bool) error {
	if len(packed) == 0 {
		return nil
	}
	m := mover{base: b.Base, unpack: unpack}
	if m.instances(b.Type.planFor(externalForm), b.Count, b.Type.extent, packed, 0); m.unfit {
		return fault.New(fault.Conversion, "a value of %v is out of range between this host and external32: use a type of fixed width", b.Type)
	}
	return nil
}

// advance hands move the size bytes at position.
func advance(packed []byte, position, size int, move func([]byte) error) (int, error) {
	if position < 0 || position > len(packed) {
		return position, fault.New(fault.Arg, "position %d is outside the %d packed bytes", position, len(packed))
	}
	if left := len(packed) - position; size > left {
		return position, fault.New(fault.Truncate, "the data takes %d bytes, but the packed buffer has only %d left", size, left)
	}
	if err := move(packed[position : position+size]); err != nil {
		return position, err
	}
	return position + size, nil
}
