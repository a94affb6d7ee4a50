package bind

import (
	"github.com/navette-mpi/navette/capi/internal/abi"
	"github.com/navette-mpi/navette/capi/internal/cmem"
	"github.com/navette-mpi/navette/capi/internal/handle"
	"github.com/navette-mpi/navette/capi/internal/program"
	"github.com/navette-mpi/navette/internal/engine"
)

// fortranCalls are the services of capi/fortran/core.h, in its order. Their frames
// begin with the place in this table, the name of the MPI call, and an object.
var fortranCalls = [...]func(object abi.Handle, f *cmem.Frame) error{
	selectSection, forgetSection, refuseSection, checkSection, followRequest,
	createFortranKeyval, setFortranAttribute, getFortranAttribute,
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

// A follower is a function of C that hears of a request's events. See capi/fortran/core.h.
type follower struct{ function, state cmem.Address }

const (
	requestStarting = iota
	requestComplete
	requestEnded
)

func (f *follower) tell(event int) {
	if f != nil {
		program.C.Call(uintptr(f.function), uintptr(f.state), uintptr(event))
	}
}

func followRequest(h abi.Handle, f *cmem.Frame) error {
	r := requests.Find(h)
	r.follower = &follower{f.Address(3), f.Address(4)}
	if start := r.start; start != nil {
		r.start = func(request *engine.Request) error {
			r.follower.tell(requestStarting)
			return start(request)
		}
	}
	return nil
}
