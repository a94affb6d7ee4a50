package bind

import (
	"github.com/navette-mpi/navette/capi/internal/abi"
	"github.com/navette-mpi/navette/capi/internal/cmem"
	"github.com/navette-mpi/navette/capi/internal/handle"
	"github.com/navette-mpi/navette/capi/internal/program"
)

// fortranCalls are the services of capi/fortran/core.h, in its order. Their frames
// begin with the place in this table, the name of the MPI call, and an object.
var fortranCalls = [...]func(object abi.Handle, f *cmem.Frame) error{
	selectSection, forgetSection, refuseSection, checkSection, followRequest,
	createFortranKeyval, setFortranAttribute, getFortranAttribute, moveSection,
}

// CallFortran runs one of them, and returns its code for C.
func CallFortran(f *cmem.Frame) int {
	object := f.Handle(2)
	err := fortranCalls[f[0]](object, f)
	if err == nil {
		return abi.MPI_SUCCESS
	}
	name, _ := f.Address(1).ReadString("name") // it is a literal
	kind := handle.KindOf(object)
	if object.Predefined() || kind == handle.Datatype {
		kind = handle.Comm // one that it is not has the handler of calls without an object
	}
	return Raise(name, kind, object, err, f)
}

// followRequest has a function of C follow a request. See capi/fortran/core.h.
func followRequest(h abi.Handle, f *cmem.Frame) error {
	function, state := f.Address(3), f.Address(4)
	requests.Find(h).follow(func(event int) { program.C.Call(uintptr(function), uintptr(state), uintptr(event)) })
	return nil
}
