package bind

import (
	"github.com/navette-mpi/navette/capi/internal/abi"
	"github.com/navette-mpi/navette/capi/internal/cmem"
	"github.com/navette-mpi/navette/capi/internal/handle"
	"github.com/navette-mpi/navette/capi/internal/program"
	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/engine"
)

// fortranCalls are the services of capi/fortran/core.h, in its order. Their frames
// begin with the place in this table, the name of the MPI call, and an object.
var fortranCalls = [...]func(object abi.Handle, f *cmem.Frame) error{
	selectSection, forgetSection, refuseSection, followRequest, createFortranKeyval, setFortranAttribute, getFortranAttribute,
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

// section is struct section of capi/fortran/sections.h.
type section struct {
	element, rank int
	dimensions    [15]datatype.Dimension
}

// selectSection makes the datatype for a section. It leaves a bad count or datatype to the call itself, which reports it as in C.
func selectSection(_ abi.Handle, f *cmem.Frame) error {
	s, partitions, count, t := f.Address(3).As[section](), f.Int(4), f.Int(5), Datatypes.Find(f.Handle(6))
	if t == nil || !t.Committed() || count <= 0 || partitions <= 0 {
		return nil
	}
	selected, err := datatype.NewSection(s.element, s.dimensions[:s.rank]).Select(partitions, count, t.Type)
	if err == nil {
		f.Address(7).Set(addType(selected, false).Handle)
	}
	return err
}

func forgetSection(selected abi.Handle, _ *cmem.Frame) error {
	Datatypes.Remove(selected)
	return nil
}

func refuseSection(abi.Handle, *cmem.Frame) error {
	return fault.New(fault.Buffer, "the array section has gaps, and this call needs contiguous memory")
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
