package bind

import (
	"cmp"
	"math"

	"github.com/navette-mpi/navette/capi/internal/abi"
	"github.com/navette-mpi/navette/capi/internal/cmem"
	"github.com/navette-mpi/navette/capi/internal/gpu"
	"github.com/navette-mpi/navette/capi/internal/memcheck"
	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/data/datatype"
)

// A packingStep packs or unpacks at a position, and returns the next.
type packingStep = func(packed []byte, position int) (int, error)

// advance runs a step of so many bytes at the program's position, and moves that on.
func advance(step packingStep, needed int, packs bool, packed cmem.Address, size int, position cmem.Integers) error {
	bytes, err := packed.Bytes(size, "the packed buffer")
	if err != nil {
		return err
	}
	at, err := position.Read(1)
	if err != nil {
		return err
	}
	var next int
	if 0 <= at[0] && at[0] < size && gpu.Holds(uintptr(packed)) {
		next, err = stepOnDevice(step, bytes, at[0], needed, packs)
	} else {
		next, err = step(bytes, at[0])
	}
	if err != nil {
		return err
	}
	return position.Write(next)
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
		return abi.MPI_UNDEFINED, nil
	}
	return count * each, nil
}

func Pack(data datatype.Buffer, packed cmem.Address, size int, position cmem.Integers, _ *Comm) error {
	memcheck.Buffer(data, false)
	return advance(data.PackAt, data.Size(), true, packed, size, position)
}

func Unpack(packed cmem.Address, size int, position cmem.Integers, data datatype.Buffer, _ *Comm) error {
	if err := data.CheckWritable(); err != nil {
		return err
	}
	memcheck.Buffer(data, true)
	return advance(data.UnpackAt, data.Size(), false, packed, size, position)
}

func PackSize(count int, t *Datatype, _ *Comm) (int, error) {
	return packedSize(count, t.Size())
}

func PackExternal(representation string, data datatype.Buffer, packed cmem.Address, size int, position cmem.Integers) error {
	if err := checkRepresentation(representation); err != nil {
		return err
	}
	step := data.PackExternalAt
	if data.OnDevice() {
		step = externalOnDevice(data, true)
	}
	return advance(step, data.ExternalSize(), true, packed, size, position)
}

func UnpackExternal(representation string, packed cmem.Address, size int, position cmem.Integers, data datatype.Buffer) error {
	if err := cmp.Or(checkRepresentation(representation), data.CheckWritable()); err != nil {
		return err
	}
	step := data.UnpackExternalAt
	if data.OnDevice() {
		step = externalOnDevice(data, false)
	}
	return advance(step, data.ExternalSize(), false, packed, size, position)
}

func PackExternalSize(representation string, count int, t *Datatype) (int, error) {
	if err := checkRepresentation(representation); err != nil {
		return 0, err
	}
	return packedSize(count, t.ExternalSize())
}
