package bind

import (
	"sync/atomic"
	"unsafe"

	"github.com/navette-mpi/navette/capi/internal/abi"
	"github.com/navette-mpi/navette/capi/internal/cmem"
	"github.com/navette-mpi/navette/capi/internal/handle"
	"github.com/navette-mpi/navette/capi/internal/memcheck"
	"github.com/navette-mpi/navette/capi/internal/program"
	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/data/reduce"
)

// An Op is predefined, or a function of the program.
type Op struct {
	predefined  *reduce.Op
	function    cmem.Address
	isLarge     Large
	commutative bool
	latest      atomic.Pointer[typedOperator]
}

// A typedOperator is the program's function for one datatype, whose handle it must be given.
type typedOperator struct {
	op       *reduce.Op
	datatype abi.Handle
}

var Ops = handle.Table[Op]{Kind: handle.Op}

func init() {
	for h, op := range map[abi.Handle]*reduce.Op{
		abi.MPI_SUM: reduce.Sum, abi.MPI_PROD: reduce.Prod, abi.MPI_MIN: reduce.Min, abi.MPI_MAX: reduce.Max,
		abi.MPI_BAND: reduce.Band, abi.MPI_BOR: reduce.Bor, abi.MPI_BXOR: reduce.Bxor,
		abi.MPI_LAND: reduce.Land, abi.MPI_LOR: reduce.Lor, abi.MPI_LXOR: reduce.Lxor,
		abi.MPI_MINLOC: reduce.MinLoc, abi.MPI_MAXLOC: reduce.MaxLoc, abi.MPI_REPLACE: reduce.Replace, abi.MPI_NO_OP: reduce.NoOp,
	} {
		Ops.Define(h, Op{predefined: op, commutative: op.Commutative()})
	}
}

// On returns the operator for a reduction of the given datatype.
func (o *Op) On(h abi.Handle) *reduce.Op {
	if o.predefined != nil {
		return o.predefined
	}
	h = Datatypes.Whole(h)
	typed := o.latest.Load()
	if typed == nil || typed.datatype != h {
		typed = &typedOperator{reduce.NewInPlace(o.callback(h), o.commutative).ConfinedTo(program.C.InCall), h}
		o.latest.Store(typed)
	}
	return typed.op
}

func (o *Op) callback(h abi.Handle) reduce.InPlaceFunc {
	return func(in, inout unsafe.Pointer, count int, t *datatype.Type) {
		live := h
		if Datatypes.Find(h) == nil { // freed while the reduction was under way
			live = addType(t, false).Handle
			defer Datatypes.Remove(live)
		}
		program.C.Reduce(uintptr(o.function), in, inout, count, bool(o.isLarge), uintptr(live))
	}
}

func OpCreate(isLarge Large, function cmem.Address, commutative bool) (abi.Handle, error) {
	if function == 0 {
		return 0, fault.New(fault.Arg, "the operator's function is NULL")
	}
	h, o := Ops.Reserve()
	o.function, o.isLarge, o.commutative = function, isLarge, commutative
	return h, nil
}

func OpFree(variable *abi.Handle) error { return Ops.Free(variable) }
func OpCommutative(o *Op) bool          { return o.commutative }

func ReduceLocal(from cmem.Address, into RawBuffer, o *Op) error {
	in, err := RawBuffer{from, into.Count, into.Datatype}.Buffer()
	if err != nil {
		return err
	}
	inout, err := into.Buffer()
	if err != nil {
		return err
	}
	memcheck.Buffer(in, false)
	memcheck.Buffer(inout, true)
	if in.OnDevice() || inout.OnDevice() {
		return reduceOnDevice(o.On(into.Datatype), in, inout)
	}
	return o.On(into.Datatype).Local(in, inout)
}
