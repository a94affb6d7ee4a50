package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/navette-mpi/navette/capi/internal/table"
)

// handWritten matches the procedures whose entry points are in the other files of capi/fortran.
var handWritten = regexp.MustCompile(`^(Attr_(get|put)|Keyval_create|Info_get(_string)?|Session_get_nth_pset|Comm_spawn.*|Pcontrol)$|_([gs]et_attr|create_keyval)$`)

func (p procedure) symbol() string { return strings.ToLower(p.prefix + p.Name) }

// entries returns the entry points that take choice arguments by address.
func entries(all []procedure) string {
	lines := []string{"/* " + notice + " */\n\n#include \"fortran.h\"\n"}
	for _, p := range all {
		switch {
		case handWritten.MatchString(p.Name):
		case p.has(detached):
			lines = append(lines, entry{procedure: p}.define("ONLY", p.symbol()), entry{procedure: p, typed: true}.define("ONLY", p.symbol()+"_f08"))
		default:
			lines = append(lines, entry{procedure: p}.define("FORTRAN", p.symbol()))
		}
		if p.has(allocation) && !p.Large {
			lines = append(lines, fmt.Sprintf("ALSO(%s_cptr, %[1]s)", p.symbol()))
		}
	}
	return strings.Join(lines, "\n") + "\n"
}

// describedEntries returns those that take them by descriptor.
func describedEntries(all []procedure) string {
	lines := []string{"/* " + notice + " */\n\n#include \"sections.h\"\n"}
	for _, p := range all {
		if p.hasChoice() {
			lines = append(lines, entry{procedure: p, typed: true}.define("ONLY", p.symbol()+"_f08ts"))
		}
	}
	return strings.Join(lines, "\n") + "\n"
}

// bindCEntries returns those of gfortran's asynchronous calls. Their arguments are named by letters.
func bindCEntries(all []procedure) string {
	lines := []string{"/* " + notice + " */\n\n#include \"bind_c.h\"\n"}
	for _, p := range all {
		if !p.asynchronous() {
			continue
		}
		var names, converted []string
		for i, a := range append(p.passed(), argument{}) { // and ierror
			name := string(rune('a' + i))
			names, converted = append(names, name), append(converted, name)
			if a.sort == buffer || a.sort == location {
				converted[i] = "GNU(" + name + ")"
			}
		}
		lines = append(lines, fmt.Sprintf("BIND_C(%s_f08ts, (void *%s), (%s), (%s))",
			p.symbol(), strings.Join(names, ", void *"), strings.Join(names, ", "), strings.Join(converted, ", ")))
	}
	return strings.Join(lines, "\n") + "\n"
}

// An entry collects the parts of an entry point. The stand-in for an argument x is x_.
type entry struct {
	procedure
	typed bool // it is for mpi_f08 alone

	parameters, lengths   []string
	before, passes, after []string
	selected              map[string]string // what to pass for the counts and datatypes of sections
}

func (e entry) define(macro, symbol string) string {
	e.selected = map[string]string{}
	for i := range e.arguments {
		e.convert(i)
	}
	call := fmt.Sprintf("call_%s(%s)", e.Name, strings.Join(e.passes, ", "))
	if e.Name == "Comm_split_type" {
		call = strings.NewReplacer("call_Comm_split_type", "split_by_type", "in_split_type", "").Replace(call)
	}
	returns, body := "void", slices.Concat(e.before, []string{"int code = " + call}, e.after, []string{"report(ierror, code)"})
	switch {
	case e.isFunction():
		returns, body = table.CName(e.Returns), []string{"return " + call}
	case e.after == nil:
		body = append(e.before, "report(ierror, "+call+")")
	}
	if e.hasIerror() {
		e.parameters = append(e.parameters, "int *ierror")
	}
	parameters := strings.Join(append(e.parameters, e.lengths...), ", ")
	return fmt.Sprintf("%s(%s, %s, (%s)) { %s; }", macro, symbol, returns, parameters+when(parameters == "", "void"), strings.Join(body, "; "))
}

// convert adds what an argument needs. In the patterns, $ is its name, KIND its converter's and TYPE its type in C.
func (e *entry) convert(i int) {
	a := e.arguments[i]
	kind := a.Kind
	if a.sort == handle {
		kind = "f" + a.Type
	}
	with := strings.NewReplacer("$", a.Name, "KIND", kind, "TYPE", table.CName(a.Type), "LENGTH", e.length(a)).Replace
	c := e.conversion(i)
	if selected := e.selected[a.Name]; selected != "" {
		c.pass = selected
	}
	for _, part := range []struct {
		list    *[]string
		pattern string
	}{{&e.parameters, c.parameter}, {&e.before, c.before}, {&e.passes, c.pass}, {&e.after, c.after}} {
		if text := with(part.pattern); text != "" && (part.list == &e.passes || !slices.Contains(*part.list, text)) {
			*part.list = append(*part.list, text)
		}
	}
	if a.sort == text {
		e.lengths = append(e.lengths, with("int $_length"))
	}
}

// A conversion is the C for one argument: its declaration, a statement before the call, what is passed, and a statement after.
type conversion struct{ parameter, before, pass, after string }

func (e *entry) conversion(i int) conversion {
	switch a := e.arguments[i]; a.sort {
	case omitted:
		return conversion{pass: "0"}
	case buffer, location:
		return e.choice(i)
	case status:
		return statusConversion(a)
	case text:
		return e.textConversion(a)
	case callback:
		return conversion{parameter: "uintptr_t $", pass: "fortran_" + a.Type + "($)"}
	case allocation:
		return conversion{parameter: "void *$", pass: "$"}
	case detached:
		if e.typed {
			return conversion{"void **$", "", "$", "if (code == MPI_SUCCESS && *$ == MPI_BUFFER_AUTOMATIC) *$ = AUTOMATIC_BUFFER"}
		}
		return conversion{parameter: "void *$", pass: "&$"}
	case opaque:
		return conversion{parameter: "void **$", pass: when(e.Name != "Grequest_start", "*") + "$"}
	default:
		return e.numberConversion(a)
	}
}

func statusConversion(a argument) conversion {
	switch {
	case a.isArray():
		return conversion{"abi_Status *$", "FSTATUSES($, LENGTH)", "PASS_STATUSES($)", "STORE_STATUSES($)"}
	case a.Const:
		return conversion{"abi_Status *$", "MPI_Status $_", "in_status(wanted($), &$_)", ""}
	}
	return conversion{"abi_Status *$", "STATUS($)", "$_", "STORE_STATUS($)"}
}

func (e *entry) textConversion(a argument) conversion {
	if a.Const {
		keepsLeadingBlanks := strings.HasSuffix(e.Name, "_set_name") || e.Name == "Add_error_string"
		return conversion{"char *$", fmt.Sprintf("STRING($, %t)", !keepsLeadingBlanks), "$_", ""}
	}
	store := when(e.find("resultlen") >= 0, "*resultlen = ") + "fortran_from_string($, $_length, $_)"
	return conversion{"char *$", "char $_[MPI_" + a.Length + "]", "$_", "if (code == MPI_SUCCESS) " + store}
}

// numberConversion serves integers, logicals and handles.
func (e *entry) numberConversion(a argument) conversion {
	c := conversion{parameter: "int *$", pass: "$"}
	if a.sort == integer {
		c.parameter = "TYPE *$"
	}
	switch verbatim := a.sort != handle && (a.Kind == "" || a.Kind == "logical"); {
	case a.Array == "[][3]":
		c.parameter = "int $[][3]"
	case verbatim:
		c.pass = when(!a.Pointer(), "*") + "$"
	case !a.Pointer():
		c.pass = "in_KIND(*$)"
	case a.Kind == "weights":
		c.pass = "in_fweights($)"
	case a.Kind == "contents":
		c.after = "if (code == MPI_SUCCESS) revise_contents($, in_fDatatype(*datatype))"
	case a.Kind == "index" && a.isArray():
		c.before, c.after = "*outcount = 0", "count_from_one($, *outcount)"
	case a.isArray() && a.Const:
		c.before, c.pass, c.after = "IN_ARRAY(KIND, TYPE, $, LENGTH)", "$_", "RELEASE($)"
	case a.isArray() && a.Type == "Request":
		c.before, c.pass, c.after = "IN_ARRAY(KIND, TYPE, $, LENGTH)", "$_", "STORE_FREQUESTS($)"
	case a.isArray():
		c.before, c.pass, c.after = "OUT_ARRAY(TYPE, $, LENGTH)", "$_", "STORE_ARRAY(KIND, TYPE, $)"
	case a.Result:
		c.before, c.pass, c.after = "RESULT(TYPE, $)", "&$_", "STORE_VARIABLE(KIND, $)"
	default:
		c.before, c.pass, c.after = "VARIABLE(KIND, TYPE, $)", "&$_", "STORE_VARIABLE(KIND, $)"
	}
	return c
}

// choice converts a buffer. capi/fortran/sections.h explains the ways with a section.
func (e *entry) choice(i int) conversion {
	a, converter := e.arguments[i], "in_choice"
	if a.sort == location {
		converter = "in_location"
	}
	if !e.typed {
		return conversion{parameter: "void *$", pass: converter + "($)"}
	}
	c := conversion{parameter: "descriptor *$", pass: converter + "($->base)"}
	partitions, blame := "1", fmt.Sprintf(`"MPI_%s", %s`, e.Name, e.subject())
	if e.find("partitions") >= 0 {
		partitions, i = "*partitions", i+1
	}
	hasSpan := i+2 < len(e.arguments) && strings.HasSuffix(e.arguments[i+1].Name, "count") && e.arguments[i+2].Type == "Datatype"
	switch {
	case a.sort == location:
		c.before = when(e.find("size") >= 0, "CONTIGUOUS($, "+blame+")")
	case hasSpan && (e.Topic != "Collectives" || e.Meaning == "Bcast"):
		count, datatype := e.arguments[i+1].Name, e.arguments[i+2].Name
		c.before = fmt.Sprintf("SELECT($, %s, %s, %s, %s)", partitions, count, datatype, blame)
		e.selected[count], e.selected[datatype] = fmt.Sprintf("COUNT(%s, $)", a.Name), fmt.Sprintf("ELEMENT(%s, $)", a.Name)
	case e.find("win") < 0: // the others are the atomic calls, of one element
		c.before, c.after = "struct copy *copies = NULL", "fortran_end_copies(copies, NULL)"
		if count, datatype := e.reach(a.Name); count != "" {
			e.before = append(e.before, fmt.Sprintf("HOLDS(%s, %s, %s, %s)", a.Name, count, datatype, blame))
		}
		c.pass = fmt.Sprintf("fortran_copy(&copies, $, %t, %t)", !a.Const, e.asynchronous())
		if e.asynchronous() {
			c.after = "fortran_end_copies(copies, code == MPI_SUCCESS ? request_ : NULL)"
		}
	}
	return c
}

func (p procedure) find(name string) int {
	return slices.IndexFunc(p.arguments, func(a argument) bool { return a.Name == name })
}

// subject returns the handle whose error handler serves the call, or 0.
func (p procedure) subject() string {
	for _, a := range p.arguments {
		if !a.Pointer() && slices.Contains([]string{"Comm", "Win", "File", "Session"}, a.Type) {
			return fmt.Sprintf("in_f%s(*%s)", a.Type, a.Name)
		}
	}
	return "0"
}

// length returns that of an array as an expression of C.
func (e *entry) length(a argument) string {
	switch a.Length {
	case "@peers", "@indegree", "@outdegree":
		return "shape_of(in_fComm(*comm))." + a.Length[1:]
	case "@peers_unless_in_place":
		return "IS_SENTINEL(in_place, sendbuf" + when(e.typed, "->base") + ") ? 0 : shape_of(in_fComm(*comm)).peers"
	}
	return "*" + a.Length
}
