package rma

import (
	"math"
	"sync/atomic"
	"unsafe"

	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/data/reduce"
)

// One number on a direct target is most of what programs accumulate, and its cost
// is the number of instructions, so it has a fast path. Values are the
// number's bits. Whatever is unusual leaves it with nothing done.

// FetchAndOpWord is GetAccumulate on one instance of t.
func (w *Window) FetchAndOpWord(t *datatype.Type, op *reduce.Op, operand uint64, rank, disp int) (old uint64, done bool, err error) {
	for o, known := range reductions[:compareAndSwap] {
		if op == known {
			return w.changeWord(numberOf(t), operator(o), operand, 0, rank, disp)
		}
	}
	return 0, false, nil
}

// CompareAndSwapWord is CompareAndSwap on one instance of t.
func (w *Window) CompareAndSwapWord(t *datatype.Type, operand, expected uint64, rank, disp int) (old uint64, done bool, err error) {
	return w.changeWord(numberOf(t), compareAndSwap, operand, expected, rank, disp)
}

func (w *Window) changeWord(n number, o operator, operand, expected uint64, rank, disp int) (old uint64, done bool, err error) {
	t := w.targets.find(rank)
	if t == nil || t.memory == nil || t.accessRight.Load() == 0 || !n.takes(o) || w.audit != nil {
		return 0, false, nil
	}
	at, gate := t.memory.word(disp, int(n.width)), &t.memory.control.gate
	if at == nil {
		return 0, false, nil
	}
	if !gate.enter() {
		return 0, false, nil
	}
	weight := uint64(pollWeight)
	if o == sum && n == (number{8, signed}) && operand != 0 {
		old, weight = atomic.AddUint64((*uint64)(at), operand)-operand, 1
	} else {
		old = n.apply(at, o, operand, expected)
	}
	if gate.leave(); w.count(weight) {
		err = w.pause()
	}
	return old, true, err
}

// number is a type that atomic instructions work on. The zero value is any other.
type number struct {
	width uint8
	class numberClass
}

type numberClass uint8

const (
	signed numberClass = iota + 1
	unsigned
	floating
)

const wordSize = uint8(unsafe.Sizeof(0))

var numbers = [datatype.Kinds]number{
	datatype.Int32: {4, signed}, datatype.Int64: {8, signed}, datatype.Int: {wordSize, signed},
	datatype.Uint32: {4, unsigned}, datatype.Uint64: {8, unsigned}, datatype.Uint: {wordSize, unsigned},
	datatype.Float32: {4, floating}, datatype.Float64: {8, floating},
}

func numberOf(t *datatype.Type) number {
	kind, _ := t.Basic()
	if n := numbers[kind]; t.Predefined() && t.Extent() == int(n.width) {
		return n
	}
	return number{}
}

func (n number) takes(o operator) bool {
	if n.class == floating {
		return o <= noOp || o == compareAndSwap
	}
	return n.class != 0 && o <= compareAndSwap
}

// apply does an operator that n takes at an aligned address, and returns the earlier value.
func (n number) apply(at unsafe.Pointer, o operator, operand, expected uint64) (old uint64) {
	if o == sum && n.class != floating {
		if n.width == 4 {
			return uint64(atomic.AddUint32((*uint32)(at), uint32(operand)) - uint32(operand))
		}
		return atomic.AddUint64((*uint64)(at), operand) - operand
	}
	for {
		if n.width == 4 {
			old = uint64(atomic.LoadUint32((*uint32)(at)))
		} else {
			old = atomic.LoadUint64((*uint64)(at))
		}
		next := n.combine(o, old, operand, expected)
		if next == old || n.width == 4 && atomic.CompareAndSwapUint32((*uint32)(at), uint32(old), uint32(next)) ||
			n.width == 8 && atomic.CompareAndSwapUint64((*uint64)(at), old, next) {
			return old
		}
	}
}

func (n number) combine(o operator, old, operand, expected uint64) uint64 {
	switch {
	case o == sum && n.width == 4:
		return uint64(math.Float32bits(math.Float32frombits(uint32(old)) + math.Float32frombits(uint32(operand))))
	case o == sum:
		return math.Float64bits(math.Float64frombits(old) + math.Float64frombits(operand))
	case o == band:
		return old & operand
	case o == bor:
		return old | operand
	case o == bxor:
		return old ^ operand
	case o == replace, o == compareAndSwap && old == expected, o == minimum && n.less(operand, old), o == maximum && n.less(old, operand):
		return operand
	}
	return old
}

func (n number) less(a, b uint64) bool {
	if n.class == unsigned {
		return a < b
	}
	spare := 64 - 8*n.width
	return int64(a<<spare) < int64(b<<spare)
}
