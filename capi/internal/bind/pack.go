package bind

import (
	"cmp"
	"math"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/data/datatype"
)

// advance runs a packing or unpacking step at the program's position, and moves that on.
func advance(step func([]byte, int) (int, error), packed address, size int, position integers) error {
	bytes, err := packed.bytes(size, "the packed buffer")
	if err != nil {
		return err
	}
	at, err := position.read(1)
	if err != nil {
		return err
	}
	next, err := step(bytes, at[0])
	if err != nil {
		return err
	}
	return position.write(next)
}

func checkRepresentation(name string) error {
	if name != "external32" {
		return fault.Breach(fault.New(fault.UnsupportedDatarep, "the data representation is %q; only \"external32\" exists", name))
	}
	return nil
}

func packedSize(count, each int) (int, error) {
	switch {
	case count < 0:
		return 0, fault.New(fault.Count, "the count is negative (%d)", count)
	case each > 0 && count > math.MaxInt/each:
		return MPI_UNDEFINED, nil
	}
	return count * each, nil
}

func mpiPack(data datatype.Buffer, packed address, size int, position integers, _ *communicator) error {
	showWhole(data, false)
	return advance(data.PackAt, packed, size, position)
}

func mpiUnpack(packed address, size int, position integers, data datatype.Buffer, _ *communicator) error {
	if err := data.CheckWritable(); err != nil {
		return err
	}
	showWhole(data, true)
	return advance(data.UnpackAt, packed, size, position)
}

func mpiPackSize(count int, t *dataType, _ *communicator) (int, error) {
	return packedSize(count, t.Size())
}

func mpiPackExternal(representation string, data datatype.Buffer, packed address, size int, position integers) error {
	if err := checkRepresentation(representation); err != nil {
		return err
	}
	return advance(data.PackExternalAt, packed, size, position)
}

func mpiUnpackExternal(representation string, packed address, size int, position integers, data datatype.Buffer) error {
	if err := cmp.Or(checkRepresentation(representation), data.CheckWritable()); err != nil {
		return err
	}
	return advance(data.UnpackExternalAt, packed, size, position)
}

func mpiPackExternalSize(representation string, count int, t *dataType) (int, error) {
	if err := checkRepresentation(representation); err != nil {
		return 0, err
	}
	return packedSize(count, t.ExternalSize())
}
