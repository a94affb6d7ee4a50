package datatype

import (
	"reflect"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/navette-mpi/navette/internal/base/fault"
)

// ofGoKind has the types that a reflect.Kind alone decides. Uint16 is absent,
// as the 16-bit floats are declared on it.
var ofGoKind = [32]*Type{
	reflect.Bool: Bool.Type(),
	reflect.Int:  Int.Type(), reflect.Int8: Int8.Type(), reflect.Int16: Int16.Type(),
	reflect.Int32: Int32.Type(), reflect.Int64: Int64.Type(),
	reflect.Uint: Uint.Type(), reflect.Uint8: Uint8.Type(),
	reflect.Uint32: Uint32.Type(), reflect.Uint64: Uint64.Type(), reflect.Uintptr: Uint.Type(),
	reflect.Float32: Float32.Type(), reflect.Float64: Float64.Type(),
	reflect.Complex64: Complex64.Type(), reflect.Complex128: Complex128.Type(),
}

var ofGoType sync.Map // reflect.Type to *Type

// firstSeen is a quicker way to ofGoType's answers. Each slot keeps the first
// type that hashed to it, so a collision costs a look-up and no allocation.
var firstSeen [509]atomic.Pointer[seenType]

type seenType struct {
	identity unsafe.Pointer
	t        *Type
}

// Declare makes Of[T] return t, for a T that is a struct or is defined as
// uint16 and means something else, such as a 16-bit float. Call it from init.
func Declare[T any](t *Type) {
	goType := reflect.TypeFor[T]()
	if int(goType.Size()) != t.extent || ofGoKind[goType.Kind()] != nil {
		panic("datatype: cannot declare " + goType.String() + " as " + t.String())
	}
	ofGoType.Store(goType, t)
}

// Of returns the committed type of a T, whose extent is T's size. Padding and
// blank fields are not data. It refuses a T that holds pointers.
func Of[T any]() (*Type, error) {
	if t := ofGoKind[reflect.TypeFor[T]().Kind()%32]; t != nil {
		return t, nil
	}
	return OfType(reflect.TypeFor[T]())
}

// NativeWire says that numbers are in wire form in this host's memory.
const NativeWire = wordSize == 8 && !bigEndian

// Memory returns the bytes of a slice whose elements hold no pointers.
func Memory[T any](s []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), len(s)*int(unsafe.Sizeof(s[0])))
}

// Slice returns s as a buffer.
func Slice[T any](s []T) (Buffer, error) {
	b := Buffer{unsafe.Pointer(unsafe.SliceData(s)), len(s), ofGoKind[reflect.TypeFor[T]().Kind()%32]}
	if b.Type != nil {
		return b, nil
	}
	var err error
	if b.Type, err = OfType(reflect.TypeFor[T]()); err != nil {
		return Buffer{}, err
	}
	return b, nil
}

// OfType is Of for a type known only at run time.
func OfType(goType reflect.Type) (*Type, error) {
	identity := (*[2]unsafe.Pointer)(unsafe.Pointer(&goType))[1] // the interface's data word
	slot := &firstSeen[uint32(uintptr(identity))%uint32(len(firstSeen))]
	seen := slot.Load()
	if seen != nil && seen.identity == identity {
		return seen.t, nil
	}
	t, err := describeOnce(goType)
	if err == nil && seen == nil {
		slot.Store(&seenType{identity, t})
	}
	return t, err
}

func describeOnce(goType reflect.Type) (*Type, error) {
	if t, ok := ofGoType.Load(goType); ok {
		return t.(*Type), nil
	}
	t, err := describe(goType, goType, "")
	if err != nil {
		return nil, err
	}
	if !t.Committed() { // and so not shared yet
		t.ofGo = true
	}
	first, _ := ofGoType.LoadOrStore(goType, t.Commit())
	return first.(*Type), nil
}

// describe returns the type of part, which lies at path within whole.
func describe(part, whole reflect.Type, path string) (*Type, error) {
	if t := ofGoKind[part.Kind()]; t != nil {
		return t, nil
	}
	if t, ok := ofGoType.Load(part); ok {
		return t.(*Type), nil
	}
	switch part.Kind() {
	case reflect.Uint16:
		return Uint16.Type(), nil
	case reflect.Array:
		element, err := describe(part.Elem(), whole, path)
		if err != nil {
			return nil, err
		}
		return Contiguous(part.Len(), element)
	case reflect.Struct:
		return describeStruct(part, whole, path)
	}
	where := ""
	if path != "" {
		where = " (field " + path[1:] + " is a " + part.String() + ")"
	}
	return nil, fault.New(fault.Type, "element type %v holds pointers%s, which mean nothing to another rank: "+
		"use numbers, or arrays and structs of them, or send whole Go values with SendValue and RecvValue", whole, where)
}

func describeStruct(part, whole reflect.Type, path string) (*Type, error) {
	var lengths, offsets []int
	var types []*Type
	for field := range part.Fields() {
		if field.Name == "_" {
			continue
		}
		t, err := describe(field.Type, whole, path+"."+field.Name)
		if err != nil {
			return nil, err
		}
		lengths, offsets, types = append(lengths, 1), append(offsets, int(field.Offset)), append(types, t)
	}
	t, err := Struct(lengths, offsets, types)
	if err != nil {
		return nil, err
	}
	t.resize(0, int(part.Size()))
	return t, nil
}
