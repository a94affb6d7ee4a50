// Package mirror describes Go's structs in C, for the C fast path, which works on them in place.
//
// A field is shown if it has the tag c:"shared", or with c:"opaque" as an address or as bytes
// alone. The fields of an embedded struct that has no tag count as its parent's. All
// instances of a generic type are one C struct, so whatever depends on its parameter is opaque.
package mirror

import (
	"fmt"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"
)

// A Contract is all that C may know of Go's memory.
type Contract struct {
	Roots     []reflect.Type // structs; those that they lead to follow
	Constants map[string]int
}

// longestLine is an estimate.
const longestLine = 40

// Header returns the C declarations of a contract.
func (c Contract) Header() string {
	w := writer{bodies: map[string]string{}, seen: map[reflect.Type]bool{}, wanted: slices.Clone(c.Roots)}
	for i := 0; i < len(w.wanted); i++ {
		w.define(w.wanted[i])
	}
	var header strings.Builder
	header.Grow(w.size + longestLine*(len(c.Constants)+2*len(w.order)))
	for _, name := range slices.Sorted(maps.Keys(c.Constants)) {
		fmt.Fprintf(&header, "#define %s (%d)\n", name, c.Constants[name])
	}
	header.WriteString("struct go_interface { void *type, *data; };\n")
	for _, name := range w.order {
		fmt.Fprintf(&header, "%s;\n", name)
	}
	for _, name := range w.order {
		fmt.Fprintf(&header, "\n%s {\n%s};\n", name, w.bodies[name])
	}
	return header.String()
}

type writer struct {
	wanted []reflect.Type // behind pointers
	seen   map[reflect.Type]bool
	order  []string // each after the structs that it contains
	bodies map[string]string
	size   int    // of all bodies
	open   []byte // the bodies that are being written, the innermost last
}

func (w *writer) member(format string, arguments ...any) {
	w.open = fmt.Appendf(append(w.open, "    "...), format, arguments...)
	w.open = append(w.open, ";\n"...)
}

func nameOf(t reflect.Type) string {
	name, _, _ := strings.Cut(t.Name(), "[")
	return "struct " + path.Base(t.PkgPath()) + "_" + name
}

// showFields yields the fields that C sees, with their offsets from the start of a struct in which t
// lies at base. It builds no list, since every process of a job runs it, and would keep the memory.
func showFields(t reflect.Type, base uintptr, yield func(reflect.StructField)) {
	for i := range t.NumField() {
		f := t.Field(i)
		if f.Offset += base; f.Tag.Get("c") != "" {
			yield(f)
		} else if f.Anonymous && f.Type.Kind() == reflect.Struct {
			showFields(f.Type, f.Offset, yield)
		}
	}
}

func showsAny(t reflect.Type) (shows bool) {
	showFields(t, 0, func(reflect.StructField) { shows = true })
	return shows
}

func (w *writer) define(t reflect.Type) {
	if w.seen[t] {
		return
	}
	w.seen[t] = true
	start, end := len(w.open), uintptr(0)
	padTo := func(offset uintptr) {
		if offset > end {
			w.member("char hidden_%d[%d]", end, offset-end)
		}
	}
	showFields(t, 0, func(f reflect.StructField) {
		padTo(f.Offset)
		end = f.Offset + f.Type.Size()
		switch opaque := f.Tag.Get("c") == "opaque"; {
		case !opaque:
			w.member("%s", w.declare(f.Type, f.Name))
		case f.Type.Kind() == reflect.Pointer:
			w.member("void *%s", f.Name)
		case end == t.Size():
			w.member("char %s[]", f.Name)
		default:
			w.member("char %s[%d]", f.Name, f.Type.Size())
		}
	})
	padTo(t.Size())
	name, body := nameOf(t), string(w.open[start:])
	w.open = w.open[:start]
	if known, again := w.bodies[name]; !again {
		w.order, w.bodies[name], w.size = append(w.order, name), body, w.size+len(body)
	} else if known != body {
		panic("mirror: two layouts for " + name)
	}
}

func isAtomic(t reflect.Type) bool { return t.PkgPath() == "sync/atomic" }

// declare returns the C declaration of a variable of type t.
func (w *writer) declare(t reflect.Type, variable string) string {
	switch t.Kind() {
	case reflect.Bool:
		return "bool " + variable
	case reflect.Int, reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64:
		return fmt.Sprintf("int%d_t %s", t.Bits(), variable)
	case reflect.Uint, reflect.Uint8, reflect.Uint16, reflect.Uint32, reflect.Uint64, reflect.Uintptr:
		return fmt.Sprintf("uint%d_t %s", t.Bits(), variable)
	case reflect.UnsafePointer, reflect.Func, reflect.Chan, reflect.Map:
		return "void *" + variable
	case reflect.Interface:
		return "struct go_interface " + variable
	case reflect.Pointer:
		return w.declarePointer(t.Elem(), variable)
	case reflect.Slice:
		return fmt.Sprintf("struct { %s; int64_t len, cap; } %s", w.declarePointer(t.Elem(), "at"), variable)
	case reflect.Array:
		return w.declare(t.Elem(), fmt.Sprintf("%s[%d]", variable, t.Len()))
	case reflect.Struct:
		return w.declareStruct(t, variable)
	default:
		panic("mirror: C has no " + t.String())
	}
}

func (w *writer) declareStruct(t reflect.Type, variable string) string {
	switch {
	case !isAtomic(t):
		w.define(t)
		return nameOf(t) + " " + variable
	case strings.HasPrefix(t.Name(), "Pointer["):
		return w.declare(t.Field(0).Type.Elem(), variable) // which is an empty array of such pointers
	}
	return w.declare(t.Field(t.NumField()-1).Type, variable)
}

// declarePointer takes a pointer to an array for one to its first element.
func (w *writer) declarePointer(to reflect.Type, variable string) string {
	switch {
	case to.Kind() == reflect.Array:
		return w.declarePointer(to.Elem(), variable)
	case to.Kind() != reflect.Struct || isAtomic(to):
		return w.declare(to, "*"+variable)
	case !showsAny(to):
		return "void *" + variable
	}
	w.wanted = append(w.wanted, to)
	return nameOf(to) + " *" + variable
}
