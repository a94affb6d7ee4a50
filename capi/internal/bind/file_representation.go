package bind

import (
	"math"
	"runtime"
	"strings"
	"sync"

	"github.com/navette-mpi/navette/capi/internal/abi"
	"github.com/navette-mpi/navette/capi/internal/cmem"
	"github.com/navette-mpi/navette/capi/internal/program"
	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/object/mpiio"
)

var representations = struct {
	sync.Mutex
	byName map[string]*mpiio.Representation
}{byName: map[string]*mpiio.Representation{
	mpiio.Native.Name: mpiio.Native, mpiio.Internal.Name: mpiio.Internal, mpiio.External32.Name: mpiio.External32,
}}

func representationNamed(name string) (*mpiio.Representation, error) {
	representations.Lock()
	defer representations.Unlock()
	if r := representations.byName[name]; r != nil {
		return r, nil
	}
	unknown := fault.New(fault.UnsupportedDatarep, "there is no data representation %.140q: use native, internal, external32 or a registered one", name)
	for _, r := range []*mpiio.Representation{mpiio.Native, mpiio.Internal, mpiio.External32} {
		if name == strings.ToUpper(r.Name) {
			return r, fault.Breach(unknown)
		}
	}
	return nil, unknown
}

// A datarep is the program's functions for one representation.
type datarep struct {
	name          string
	extent, state cmem.Address
	isLarge       Large
}

func RegisterDatarep(isLarge Large, name string, read, write, extent, state cmem.Address) error {
	switch {
	case name == "" || len(name) >= abi.MPI_MAX_DATAREP_STRING:
		return fault.New(fault.Arg, "the name of a data representation has 1 to %d bytes, not %d", abi.MPI_MAX_DATAREP_STRING-1, len(name))
	case extent == 0:
		return fault.New(fault.Arg, "the extent function is NULL")
	}
	d := &datarep{name, extent, state, isLarge}
	r := &mpiio.Representation{Name: name, Size: d.size, OnCaller: true}
	if write != 0 {
		r.Encode = func(stored []byte, from datatype.Buffer) error { return d.convert(write, from, from.Size(), stored) }
	}
	if read != 0 {
		r.Decode = func(to datatype.Buffer, wireBytes int, stored []byte) error {
			return d.convert(read, to, wireBytes, stored)
		}
	}
	representations.Lock()
	defer representations.Unlock()
	if representations.byName[name] != nil {
		return fault.New(fault.DupDatarep, "there already is a data representation %q", name)
	}
	representations.byName[name] = r
	return nil
}

func (d *datarep) size(t *datatype.Type) (int, error) {
	h, _ := typeHandle(t, nil)
	extent, code := program.C.FileExtent(uintptr(d.extent), uintptr(h), uintptr(d.state))
	if code != abi.MPI_SUCCESS || extent <= 0 {
		return 0, fault.New(fault.Conversion, "the extent function of %q gave %d for %v, with error code %d", d.name, extent, t, code)
	}
	return extent, nil
}

// convert lends the function a handle of its own, since the program may have freed the access's.
func (d *datarep) convert(function cmem.Address, b datatype.Buffer, wireBytes int, stored []byte) error {
	elements, _ := b.Type.ElementsIn(wireBytes)
	if !d.isLarge && elements > math.MaxInt32 {
		return fault.New(fault.ValueTooLarge, "%d elements are too many for %q: register it with MPI_Register_datarep_c", elements, d.name)
	}
	h, _ := typeHandle(b.Type, nil)
	if !Datatypes.Find(h).permanent {
		defer Datatypes.Remove(h)
	}
	var pinned runtime.Pinner
	pinned.Pin(&stored[0])
	defer pinned.Unpin()
	// This serves both twins, since an argument has a whole register either way.
	code := program.C.Call(uintptr(function), uintptr(b.Base), uintptr(h), uintptr(elements), uintptr(cmem.AddressOf(&stored[0])), 0, uintptr(d.state))
	if code != abi.MPI_SUCCESS {
		return fault.New(fault.Conversion, "a conversion function of %q failed with error code %d", d.name, code)
	}
	return nil
}
