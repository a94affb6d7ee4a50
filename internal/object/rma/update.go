package rma

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"
	"sync"
	"unsafe"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/data/reduce"
)

// operator is a predefined operator as commands name it.
type operator uint8

const (
	sum operator = iota
	replace
	noOp
	band
	bor
	bxor
	minimum
	maximum
	compareAndSwap
	prod
	land
	lor
	lxor
	minLoc
	maxLoc
	operators
)

var reductions = [operators]*reduce.Op{
	sum: reduce.Sum, replace: reduce.Replace, noOp: reduce.NoOp, band: reduce.Band, bor: reduce.Bor, bxor: reduce.Bxor,
	minimum: reduce.Min, maximum: reduce.Max, prod: reduce.Prod, land: reduce.Land, lor: reduce.Lor, lxor: reduce.Lxor,
	minLoc: reduce.MinLoc, maxLoc: reduce.MaxLoc,
}

func operatorOf(op *reduce.Op) (operator, error) {
	if i := slices.Index(reductions[:], op); i >= 0 && op != nil {
		return operator(i), nil
	}
	for _, o := range []operator{minLoc, maxLoc} { // Go has a pair of these for each type of value
		if op.String() == reductions[o].String() {
			return o, nil
		}
	}
	return 0, fault.New(fault.Op, "only predefined operators can accumulate into a window, since the target's side runs them; exact sums cannot")
}

// operands returns how many values an origin sends for each element.
func (o operator) operands() int {
	switch o {
	case noOp:
		return 0
	case compareAndSwap:
		return 2 // the new value, then the expected one
	}
	return 1
}

// basicTypeOf returns the type whose instances an accumulation on t changes atomically, or nil if there is none.
func basicTypeOf(t, element *datatype.Type) *datatype.Type {
	if element != nil && t.BuiltFrom(element) {
		return element
	}
	if predefined := t.Element(); predefined != nil {
		return predefined
	}
	if kind, ok := t.Basic(); ok {
		return kind.Type()
	}
	return nil
}

// alike reports whether two basic types have the same values. A may be nil.
func alike(a, b *datatype.Type) bool {
	if a == nil || a == b {
		return a != nil
	}
	kindA, okA := a.Basic()
	kindB, okB := b.Basic()
	return okA && okB && kindA == kindB && a.Size() == b.Size()
}

// An update is an operator on one type.
type update struct {
	operator  operator
	basicType *datatype.Type
	kernel    reduce.Kernel // nil for the operators that compute nothing
}

func newUpdate(o operator, basicType *datatype.Type) (u update, err error) {
	u = update{operator: o, basicType: basicType}
	switch op := reductions[o]; {
	case basicType == nil:
		err = fault.New(fault.Type, "the target's datatype mixes several predefined types, and an accumulation takes one")
	case o == replace || o == noOp || o == compareAndSwap:
	case o == minLoc || o == maxLoc:
		u.kernel, err = locating(op, basicType).WindowKernel(basicType)
	default:
		u.kernel, err = op.WindowKernel(basicType)
	}
	return u, err
}

// locating returns op's twin for a Go struct of a number and an int, and otherwise op.
func locating(op *reduce.Op, basicType *datatype.Type) *reduce.Op {
	if basicType.Predefined() {
		return op
	}
	if fields := basicType.Contents().Types; len(fields) == 2 && fields[1] == datatype.Int.Type() {
		if pair := datatype.ValueIndex(fields[0], fields[1]); pair != nil && pair.Extent() == basicType.Extent() {
			kind, _ := fields[0].Basic()
			return reduce.Locating(op, basicType, kind)
		}
	}
	return op
}

// usualPiece keeps a piece in the cache, and the gate shut for only microseconds.
const usualPiece = 32 << 10

// pieceSize returns the most bytes that are applied at once: whole elements.
func (u *update) pieceSize() int {
	size := u.basicType.Size()
	if size&(size-1) == 0 {
		return max(usualPiece, size)
	}
	return max(usualPiece/size, 1) * size
}

// A piece is some whole elements of a buffer's wire form.
type piece struct {
	datatype.Buffer
	offset, size int
}

// apply does an update atomically. Operand and old, which may be nil, are in wire form.
func (m *memory) apply(u *update, p piece, operand, old []byte) error {
	if m.applyToWord(u, p, operand, old) {
		return nil
	}
	if err := m.shutGate(); err != nil {
		return err
	}
	defer m.control.gate.open()
	if old != nil {
		p.Pack(old, p.offset)
	}
	switch {
	case u.operator == noOp:
		return nil
	case u.operator == compareAndSwap && !bytes.Equal(old, operand[p.size:]):
		return nil
	case u.kernel == nil:
		return p.Unpack(operand[:p.size], p.offset)
	}
	if memory, ok := p.Bytes(); ok {
		return u.combine(memory[p.offset:][:p.size], operand)
	}
	stage := borrowStage(p.size)
	defer stage.giveBack()
	p.Pack(stage.bytes, p.offset)
	if err := u.combine(stage.bytes, operand); err != nil {
		return err
	}
	return p.Unpack(stage.bytes, p.offset)
}

// applyToWord is apply for one number that the processor can change atomically, and reports whether it was one.
func (m *memory) applyToWord(u *update, p piece, operand, old []byte) bool {
	n := numberOf(u.basicType)
	if p.size != int(n.width) || !n.takes(u.operator) {
		return false
	}
	memory, ok := p.Bytes()
	if !ok || uintptr(unsafe.Pointer(&memory[p.offset]))%uintptr(n.width) != 0 {
		return false
	}
	var words [3][8]byte // operand, expected, old
	if len(operand) > 0 {
		copy(words[0][:], operand[:p.size])
		copy(words[1][:], operand[p.size:])
	}
	if !m.control.gate.enter() {
		return false
	}
	le := binary.LittleEndian
	le.PutUint64(words[2][:], n.apply(unsafe.Pointer(&memory[p.offset]), u.operator, le.Uint64(words[0][:]), le.Uint64(words[1][:])))
	m.control.gate.leave()
	copy(old, words[2][:])
	return true
}

// combine sets left = left op right, on elements in wire form.
func (u *update) combine(left, right []byte) error {
	count := len(left) / u.basicType.Size()
	if (datatype.Buffer{Count: count, Type: u.basicType}).IsWireForm() && u.basicType.Size() == u.basicType.Extent() {
		u.kernel(unsafe.Pointer(&left[0]), unsafe.Pointer(&left[0]), unsafe.Pointer(&right[0]), count)
		return nil
	}
	l, r := datatype.Scratch(u.basicType, count), datatype.Scratch(u.basicType, count)
	if err := cmp.Or(l.Unpack(left, 0), r.Unpack(right, 0)); err != nil {
		return err
	}
	u.kernel(l.Base, l.Base, r.Base, count)
	l.Pack(left, 0)
	return nil
}

// A stage is room for a piece in wire form.
type stage struct{ bytes []byte }

var stages = sync.Pool{New: func() any { return new(stage) }}

func borrowStage(size int) *stage {
	s := stages.Get().(*stage)
	s.bytes = slices.Grow(s.bytes[:0], size)[:size]
	return s
}

func (s *stage) giveBack() { stages.Put(s) }
