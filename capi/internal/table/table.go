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

	Extensions   []Function   // named MPIX_
	Extras       []Constants  // known to the core, and not in mpi.h
	Synonyms     []Definition // other names of functions
	PeerSynonyms []Definition // those that only the peers' ABIs have
	Kinds        []Kind
	lengths      []Definition
}

// A Kind is what an integer or address stands for, where that decides how
// another ABI or language spells it.
type Kind struct {
	Name      string
	Constants []Definition // that it may hold
	patterns  []string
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
	Kind   string // the name of a Kind, if it has one
	// Length is that of an array or the capacity of a string, where a conversion needs it.
	// It names a parameter or a constant, or is @peers, @peers_unless_in_place, @indegree
	// or @outdegree of the communicator, or @count_at_root.
	Length string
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
	return CName(f.Returns) + " " + prefix + f.Name + f.Signature(Param.Declaration)
}

// Signature returns the parameter list of f, in its parentheses.
func (f Function) Signature(declare func(Param) string) string {
	var params []string
	for _, p := range f.Params {
		if p.Type != "" {
			params = append(params, declare(p))
		}
	}
	if params == nil {
		params = []string{"void"}
	}
	return "(" + strings.Join(params, ", ") + ")"
}

// CName returns the C spelling of a name in the table. C's own types are in lower case.
func CName(name string) string {
	if name[0] >= 'a' && name[0] <= 'z' || name == Ellipsis || strings.HasPrefix(name, "MPIX_") || strings.HasPrefix(name, "OMPI_") {
		return name
	}
	return "MPI_" + name
}
