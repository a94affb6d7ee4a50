// Package table describes a C ABI of MPI: its types, constants and functions.
// The header, the entry points and the argument conversions are all made from it.
package table

import (
	_ "embed"
	"slices"
	"strings"
)

//go:embed standard.txt
var standard string

// Standard returns the standard ABI of MPI 5.0.
func Standard() (*ABI, error) { return Parse(standard) }

// ABI is a parsed table. Names have no prefix; CName adds it.
type ABI struct {
	Handles   []string
	Types     []Definition
	Callbacks []Function
	Aliases   []Definition
	Constants []Constants
	Functions []Function // every form and twin on its own
}

// A Definition gives a name a value or another name.
type Definition struct{ Name, Value string }

// Constants are the constants of one type.
type Constants struct {
	Type   string // a C type, "enum", or "enum" and a name
	Values []Definition
}

// A Function is an entry point or a callback type.
type Function struct {
	Name    string
	Topic   string
	Returns string
	Params  []Param
	// Meaning names the function that says what this one does: MPI_Send for
	// MPI_Send_c, and MPI_Bcast for MPI_Ibcast.
	Meaning string
	Form    Form
	Large   bool // the large-count twin
}

// Form is the way in which a collective is run.
type Form int

// The forms.
const (
	Blocking Form = iota
	Immediate
	Persistent
)

// A Param is a parameter of a function.
type Param struct {
	Name   string
	Type   string // the base type; empty if only the large-count twin has the parameter
	Const  bool
	Stars  int
	Array  string // what follows the name, such as "[]"
	Result bool   // points to one value, which the function only writes
}

// Ellipsis is the Type of the parameter that makes a function variadic.
const Ellipsis = "..."

// Pointer reports whether p is passed as an address.
func (p Param) Pointer() bool { return p.Stars > 0 || p.Array != "" }

// Declaration returns p in C.
func (p Param) Declaration() string {
	if p.Type == Ellipsis {
		return Ellipsis
	}
	text := CName(p.Type) + " " + strings.Repeat("*", p.Stars) + p.Name + p.Array
	if p.Const {
		return "const " + text
	}
	return text
}

// Passed returns the parameters that a caller names, in order.
func (f Function) Passed() []Param {
	return slices.DeleteFunc(slices.Clone(f.Params), func(p Param) bool { return p.Type == "" || p.Type == Ellipsis })
}

// Declaration returns the C declaration of f, with prefix before its name.
func (f Function) Declaration(prefix string) string {
	var params []string
	for _, p := range f.Params {
		if p.Type != "" {
			params = append(params, p.Declaration())
		}
	}
	if params == nil {
		params = []string{"void"}
	}
	return CName(f.Returns) + " " + prefix + f.Name + "(" + strings.Join(params, ", ") + ")"
}

// CName returns the C spelling of a name in the table. C's own types are in lower case.
func CName(name string) string {
	if name[0] >= 'a' && name[0] <= 'z' || strings.HasPrefix(name, "MPIX_") {
		return name
	}
	return "MPI_" + name
}
