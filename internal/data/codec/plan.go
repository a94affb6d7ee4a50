package codec

import (
	"encoding/binary"
	"reflect"
	"sync"
	"unsafe"
)

// A form is the way in which a type travels.
type form uint8

const (
	asNothing  form = iota // it has no memory
	asMemory               // which is in wire form
	asUnsigned             // the bits of a number, where memory is not in wire form
	asSigned
	asComplex
	asBool
	asString
	asArray
	asStruct
	asPointer
	asSlice
	asMap
	asInterface
	asTime
	asLocation
	asMarshalled
	asOmitted // it arrives zero
	asZero    // it means nothing in another process, so it must be zero
)

// A plan is what is worked out once for a type. A type has one plan.
type plan struct {
	t      reflect.Type
	form   form
	size   int
	least  int  // bytes in a message; not 0 unless size is
	leaf   bool // it refers to no block
	height int  // how deep arrays and structs nest in it
	fields []field
	marshalling

	// These are lazy, since a type may refer to itself.
	elem, key   func() *plan
	slice       func() reflect.Type
	fingerprint func() uint64
}

type field struct {
	*plan
	offset int
	name   string
	owner  reflect.Type
}

var plans sync.Map // by reflect.Type

func planOf(t reflect.Type) *plan {
	known, ok := plans.Load(t)
	if !ok {
		known, _ = plans.LoadOrStore(t, newPlan(t))
	}
	return known.(*plan)
}

var littleEndian = binary.NativeEndian.Uint16([]byte{1, 0}) == 1

func newPlan(t reflect.Type) *plan {
	p := &plan{t: t, size: int(t.Size()), least: 1, leaf: true}
	p.elem = sync.OnceValue(func() *plan { return planOf(t.Elem()) })
	p.key = sync.OnceValue(func() *plan { return planOf(t.Key()) })
	p.slice = sync.OnceValue(func() reflect.Type { return reflect.SliceOf(t) })
	p.fingerprint = sync.OnceValue(func() uint64 { return fingerprintOf(p) })
	if p.size == 0 {
		p.least = 0
	} else if !p.planSpecial() {
		p.planByKind()
	}
	return p
}

func (p *plan) planByKind() {
	switch p.t.Kind() {
	case reflect.Bool:
		p.form = asBool
	case reflect.Int:
		p.planNumber(asSigned, 8)
	case reflect.Uint, reflect.Uintptr:
		p.planNumber(asUnsigned, 8)
	case reflect.Complex64, reflect.Complex128:
		p.planNumber(asComplex, p.size)
	case reflect.String:
		p.form = asString
	case reflect.Array:
		elem := p.elem()
		p.form, p.least, p.leaf, p.height = asArray, p.t.Len()*elem.least, elem.leaf, elem.height+1
		if elem.form == asMemory {
			p.form = asMemory
		}
	case reflect.Struct:
		p.planStruct()
	case reflect.Pointer:
		p.form, p.leaf = asPointer, false
	case reflect.Slice:
		p.form, p.leaf = asSlice, false
	case reflect.Map:
		p.form, p.leaf = asMap, false
	case reflect.Interface:
		p.form, p.leaf = asInterface, false
	case reflect.Chan, reflect.Func, reflect.UnsafePointer:
		p.form = asZero
	default:
		p.planNumber(asUnsigned, p.size)
	}
}

func (p *plan) planNumber(f form, width int) {
	if p.form, p.least = f, width; littleEndian && width == p.size {
		p.form = asMemory
	}
}

func (p *plan) planStruct() {
	p.form, p.least = asStruct, 0
	inWireForm := 0 // bytes
	for f := range p.t.Fields() {
		if f.Name == "_" || f.Tag.Get("mpi") == "-" || f.Type.Size() == 0 {
			continue
		}
		part := planOf(f.Type)
		p.fields = append(p.fields, field{part, int(f.Offset), f.Name, p.t})
		p.least, p.leaf, p.height = p.least+part.least, p.leaf && part.leaf, max(p.height, part.height+1)
		if part.form == asMemory {
			inWireForm += part.size
		}
	}
	if inWireForm == p.size {
		p.form = asMemory
	} else if p.fields == nil {
		p.form, p.least = asOmitted, 1
	}
}

// valueAt can be read and set even if at is an unexported field.
func (p *plan) valueAt(at unsafe.Pointer) reflect.Value { return reflect.NewAt(p.t, at).Elem() }

// allocate returns n zero values.
func (p *plan) allocate(n int) unsafe.Pointer {
	if n == 1 {
		return reflect.New(p.t).UnsafePointer()
	}
	return reflect.MakeSlice(p.slice(), n, n).UnsafePointer()
}

// isArray is false of one that travels by its own methods.
func (p *plan) isArray() bool {
	return p.form == asArray || p.form == asMemory && p.t.Kind() == reflect.Array
}
