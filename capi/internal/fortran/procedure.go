package main

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/navette-mpi/navette/capi/internal/table"
)

// A procedure is a function of the table as Fortran sees it.
type procedure struct {
	table.Function
	prefix    string // MPI_ or MPIX_
	arguments []argument
}

// An argument is a parameter of the C function, with its meaning in Fortran.
type argument struct {
	table.Param
	keyword string
	sort    sort
}

type sort int

const (
	omitted    sort = iota // C alone has it
	integer                // of the kind that its C type has
	logical                //
	handle                 //
	status                 //
	text                   // a string, or an array of them
	buffer                 // a choice argument that holds data
	location               // a choice argument of which only the address counts
	allocation             // receives the address of new memory
	detached               // receives the address of a buffer in mpi_f08, and is otherwise unused
	opaque                 // an integer that C keeps as a pointer
	callback
)

var (
	onlyInC      = regexp.MustCompile(`^T_|_(toint|fromint)$|^Status_(c2|f2|f082)`)
	notInF08     = regexp.MustCompile(`^(Attr|Keyval)_`)
	keepsBuffers = regexp.MustCompile(`^(I[a-z]|File_i[rw]|Win_|R?(put|get|accumulate)|Put|Get$|Get_a|Accumulate|Fetch|Compare|Free_mem)|_(init|begin|end)$|attach`)
	arraysOf     = regexp.MustCompile(`^(requests|statuses|indices|blocklengths|displacements|types|[gp]?sizes|subsizes|starts|distribs|dargs|integers|addresses|large_counts|datatypes|errcodes|commands|argv|maxprocs|info|partitions)$`)
)

// keywords has the standard's names for arguments where the table has another.
var keywords = map[string]string{"indx": "index", "Comm_spawn.argv": "argv", "Precv_init.dest": "source"}

func procedures(abi *table.ABI) (all []procedure) {
	for i, f := range slices.Concat(abi.Functions, abi.Extensions) {
		if onlyInC.MatchString(f.Name) {
			continue
		}
		p := procedure{Function: f, prefix: "MPI_"}
		if i >= len(abi.Functions) {
			p.prefix = "MPIX_"
		}
		for _, param := range f.Passed() {
			a := argument{param, cmp.Or(keywords[p.generic()+"."+param.Name], keywords[param.Name]), p.sortOf(abi, param)}
			if a.keyword == "" && a.isArray() && arraysOf.MatchString(a.Name) {
				a.keyword = "array_of_" + a.Name
			}
			a.keyword = cmp.Or(a.keyword, a.Name)
			p.arguments = append(p.arguments, a)
		}
		all = append(all, p)
	}
	return all
}

func (p procedure) sortOf(abi *table.ABI, param table.Param) sort {
	switch {
	case param.Name == "argc" || param.Name == "argv" && !strings.HasPrefix(p.Name, "Comm_spawn"):
		return omitted
	case param.Kind == "logical" && !strings.HasSuffix(p.Name, "agree"), strings.HasPrefix(param.Name, "logical_") && param.Type == "void":
		return logical
	case param.Kind == "buffer" && !strings.HasSuffix(p.Name, "_end"):
		return buffer
	case param.Kind == "detached_buffer":
		return detached
	case param.Name == "baseptr":
		return allocation
	case param.Name == "attribute_val" || param.Name == "extra_state":
		return opaque
	case param.Type == "void":
		return location
	case param.Type == "char":
		return text
	case param.Type == "Status":
		return status
	case slices.Contains(abi.Handles, param.Type):
		return handle
	case strings.Contains(param.Type, "_function"):
		return callback
	}
	return integer
}

// generic is the name that the procedure shares with its large-count twin.
func (p procedure) generic() string { return strings.TrimSuffix(p.Name, "_c") }

func (p procedure) has(sorts ...sort) bool {
	return slices.ContainsFunc(p.arguments, func(a argument) bool { return slices.Contains(sorts, a.sort) })
}

func (p procedure) hasChoice() bool { return p.has(buffer, location) }

func (p procedure) isFunction() bool { return p.Returns != "int" }

func (p procedure) hasIerror() bool { return !p.isFunction() && p.Name != "Pcontrol" }

func (p procedure) inF08() bool { return !notInF08.MatchString(p.Name) }

// asynchronous reports whether the call keeps or reveals its buffers' addresses, so that a copy will not do.
func (p procedure) asynchronous() bool { return p.hasChoice() && keepsBuffers.MatchString(p.generic()) }

// passed returns the arguments that a Fortran program gives, but for ierror.
func (p procedure) passed() []argument {
	return slices.DeleteFunc(slices.Clone(p.arguments), func(a argument) bool { return a.sort == omitted })
}

func (a argument) isArray() bool {
	return a.Array != "" || a.Name == "statuses" || a.Kind == "weights"
}
