package source

import (
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"sync"
	"unsafe"
)

// typelinks lists the pointer, slice, array and other unnamed types of each module,
// as offsets in its section. The Go project keeps it for outside callers: go.dev/issue/67401.
//
//go:linkname typelinks reflect.typelinks
func typelinks() (sections []unsafe.Pointer, offsets [][]int32)

// A named type is found through the pointer to it, which the compiler always emits.
var byName = sync.OnceValue(func() map[string][]reflect.Type {
	types := map[string][]reflect.Type{}
	add := func(t reflect.Type) {
		if name := t.String(); !slices.Contains(types[name], t) {
			types[name] = append(types[name], t)
		}
	}
	sections, offsets := typelinks()
	for i, section := range sections {
		for _, offset := range offsets[i] {
			var holder any
			*(*unsafe.Pointer)(unsafe.Pointer(&holder)) = unsafe.Add(section, offset) // the interface's type word
			t := reflect.TypeOf(holder)
			add(t)
			if kind := t.Kind(); kind == reflect.Pointer || kind == reflect.Slice || kind == reflect.Array {
				add(t.Elem())
			}
		}
	}
	return types
})

// TypesNamed returns the program's types whose String is name. The first call takes some milliseconds.
func TypesNamed(name string) []reflect.Type { return byName()[name] }

// Method returns the code that v has for the method of I, an interface of one
// method, or nil if v does not implement I.
func Method[I any](v any) *runtime.Func {
	type itab struct {
		_, _ unsafe.Pointer
		_    uint32
		code uintptr
	}
	holder, ok := v.(I)
	if !ok {
		return nil
	}
	return runtime.FuncForPC((*(**itab)(unsafe.Pointer(&holder))).code)
}

// Dropped reports whether the linker has left a method out. It does so for all
// methods of a type that the program never converts to an interface, and a call is then fatal.
func Dropped(method *runtime.Func) bool {
	return method != nil && method.Name() == "runtime.unreachableMethod"
}

// Printable reports whether package fmt can call the methods that a t has for it.
func Printable(t reflect.Type) bool {
	v := reflect.Zero(t).Interface()
	return !Dropped(Method[error](v)) && !Dropped(Method[fmt.Stringer](v)) && !Dropped(Method[fmt.Formatter](v))
}
