package bind

import (
	"sync/atomic"
	"unsafe"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/data/reduce"
)

// An operator is predefined, or a function of the program.
type operator struct {
	predefined  *reduce.Op
	function    address
	isLarge     large
	commutative bool
	latest      atomic.Pointer[typedOperator]
}

// A typedOperator is the program's function for one datatype, whose handle it must be given.
type typedOperator struct {
	op       *reduce.Op
	datatype handle
}

var operators = table[operator]{kind: opKind}

func init() {
	for h, op := range map[handle]*reduce.Op{
		MPI_SUM: reduce.Sum, MPI_PROD: reduce.Prod, MPI_MIN: reduce.Min, MPI_MAX: reduce.Max,
		MPI_BAND: reduce.Band, MPI_BOR: reduce.Bor, MPI_BXOR: reduce.Bxor,
		MPI_LAND: reduce.Land, MPI_LOR: reduce.Lor, MPI_LXOR: reduce.Lxor,
		MPI_MINLOC: reduce.MinLoc, MPI_MAXLOC: reduce.MaxLoc, MPI_REPLACE: reduce.Replace, MPI_NO_OP: reduce.NoOp,
	} {
		operators.define(h, operator{predefined: op, commutative: op.Commutative()})
	}
}

// on returns the operator for a reduction of the given datatype.
func (o *operator) on(h handle) *reduce.Op {
	if o.predefined != nil {
		return o.predefined
	}
	h = datatypes.whole(h)
	typed := o.latest.Load()
	if typed == nil || typed.datatype != h {
		typed = &typedOperator{reduce.NewInPlace(o.callback(h), o.commutative).ConfinedTo(host.InCall), h}
		o.latest.Store(typed)
	}
	return typed.op
}

func (o *operator) callback(h handle) reduce.InPlaceFunc {
	return func(in, inout unsafe.Pointer, count int, t *datatype.Type) {
		live := h
		if datatypes.find(h) == nil { // freed while the reduction was under way
			live = addType(t, false).handle
			defer datatypes.remove(live)
		}
		host.Reduce(uintptr(o.function), in, inout, count, bool(o.isLarge), uintptr(live))
	}
}

func mpiOpCreate(isLarge large, function address, commutative bool) (handle, error) {
	if function == 0 {
		return 0, fault.New(fault.Arg, "the operator's function is NULL")
	}
	h, o := operators.reserve()
	o.function, o.isLarge, o.commutative = function, isLarge, commutative
	return h, nil
}

func mpiOpFree(variable *handle) error  { return operators.free(variable) }
func mpiOpCommutative(o *operator) bool { return o.commutative }

func mpiReduceLocal(from address, into span, o *operator) error {
	in, err := span{from, into.count, into.datatype}.buffer()
	if err != nil {
		return err
	}
	inout, err := into.buffer()
	if err != nil {
		return err
	}
	showWhole(in, false)
	showWhole(inout, true)
	return o.on(into.datatype).Local(in, inout)
}
