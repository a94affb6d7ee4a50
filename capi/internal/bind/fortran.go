package bind

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strconv"
	"strings"

	"github.com/navette-mpi/navette/capi/internal/abi"
	"github.com/navette-mpi/navette/capi/internal/cmem"
	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/data/datatype"
)

// The Fortran datatypes are always those of gfortran's default kinds. A
// program may state its compiler's properties, which must then be the same.

func fortranProperties() map[string]string {
	pairs := map[string]string{}
	for _, name := range []string{"logical", "integer", "real", "double_precision"} {
		pairs["mpi_"+name+"_size"] = strconv.Itoa(datatype.Named("MPI_" + strings.ToUpper(name)).Extent())
	}
	for name := range strings.FieldsSeq(`logical1 logical2 logical4 logical8 logical16
		integer1 integer2 integer4 integer8 integer16 real2 real4 real8 real16
		complex4 complex8 complex16 complex32 double_complex`) {
		pairs["mpi_"+name+"_supported"] = strconv.FormatBool(datatype.Named("MPI_"+strings.ToUpper(name)) != nil)
	}
	return pairs
}

func AbiGetFortranInfo() (abi.Handle, error) { return InfoOf(fortranProperties()) }

func AbiSetFortranInfo(stated *Info) error {
	for key, ours := range fortranProperties() {
		if theirs, ok := stated.pairs().Get(key); ok && strings.HasSuffix(key, "_size") && theirs != ours {
			return fault.New(fault.ABI, "%s is %s in this library and cannot be set to %s", key, ours, theirs)
		}
	}
	return nil
}

// logicals returns the program's two variables, and the value of .TRUE.; .FALSE. is zero.
func logicals(size int, trueAt, falseAt cmem.Address) (isTrue, isFalse, one []byte, err error) {
	if !slices.Contains([]int{1, 2, 4, 8, 16}, size) {
		return nil, nil, nil, fault.New(fault.Arg, "there is no LOGICAL of %d bytes", size)
	}
	if isTrue, err = trueAt.Array[byte](size, "logical_true"); err != nil {
		return nil, nil, nil, err
	}
	one = make([]byte, size)
	if binary.NativeEndian.Uint16([]byte{1, 0}) == 1 {
		one[0] = 1
	} else {
		one[size-1] = 1
	}
	isFalse, err = falseAt.Array[byte](size, "logical_false")
	return isTrue, isFalse, one, err
}

func AbiGetFortranBooleans(size int, trueAt, falseAt cmem.Address) (bool, error) {
	isTrue, isFalse, one, err := logicals(size, trueAt, falseAt)
	copy(isTrue, one)
	clear(isFalse)
	return err == nil, err
}

func AbiSetFortranBooleans(size int, trueAt, falseAt cmem.Address) error {
	isTrue, isFalse, one, err := logicals(size, trueAt, falseAt)
	if err == nil && (!bytes.Equal(isTrue, one) || !bytes.Equal(isFalse, make([]byte, size))) {
		return fault.New(fault.ABI, ".TRUE. is 1 and .FALSE. is 0 in this library, and cannot be changed")
	}
	return err
}
