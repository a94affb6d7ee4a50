package reduce

import (
	"encoding/binary"
	"math/bits"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/data/datatype"
)

// CheckFit returns an error if combining two buffers gives an int or uint that
// this host cannot hold. They have 64 bits between ranks, so a result that wrapped
// around at 32 would reach wider hosts as a wrong one.
func (op *Op) CheckFit(left, right datatype.Buffer) error {
	if bits.UintSize == 64 {
		return nil
	}
	return op.checkFit32(left, right)
}

func (op *Op) checkFit32(left, right datatype.Buffer) error {
	kind, _ := left.Type.Basic()
	if op != Sum && op != Prod || kind != datatype.Int && kind != datatype.Uint {
		return nil
	}
	var l, r [1024]byte
	for offset := 0; offset < left.Size(); offset += len(l) {
		n := min(len(l), left.Size()-offset)
		left.Pack(l[:n], offset)
		right.Pack(r[:n], offset)
		for i := 0; i < n; i += 8 {
			a, b := binary.LittleEndian.Uint64(l[i:]), binary.LittleEndian.Uint64(r[i:])
			result := a + b
			if op == Prod {
				result = a * b
			}
			if kind == datatype.Int && result != uint64(int32(result)) || kind == datatype.Uint && result>>32 != 0 {
				return fault.New(fault.Conversion, "a result of %v does not fit this host's 32-bit %v: use %[2]v64", op, kind)
			}
		}
	}
	return nil
}
