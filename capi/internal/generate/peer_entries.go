package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/navette-mpi/navette/capi/internal/table"
)

var writtenEntry = regexp.MustCompile(`(?m)^ENTRY\((\w+),`)

// peerEntries returns the exported functions of the peers' ABIs, in terms of capi/abi/convert.h,
// so that one source serves both. It leaves out the entries that the source irregular holds.
func peerEntries(abi *table.ABI, irregular []byte) ([]byte, error) {
	skipped := map[string]bool{}
	for _, m := range writtenEntry.FindAllSubmatch(irregular, -1) {
		skipped[string(m[1])] = true
	}
	var p page
	p.line("/* %s */\n\n#include \"irregular.h\"\n", notice)
	for prefix, f := range exported(abi) {
		if skipped[prefix+f.Name] || table.Lookup(abi.PeerSynonyms, f.Name) != "" {
			continue
		}
		body, err := peerBody(abi, f)
		if err != nil {
			return nil, fmt.Errorf("%s%s: %w", prefix, f.Name, err)
		}
		signature := f.Signature(func(p table.Param) string { return peerDeclaration(abi, p) })
		p.line("ENTRY(%s%s, %s, %s) {\n    %s\n}", prefix, f.Name, table.CName(peerType(abi, f.Returns)), signature, strings.Join(body, "\n    "))
	}
	writeSynonyms(&p, slices.Concat(abi.Synonyms, abi.PeerSynonyms))
	p.line("ABI_SYNONYMS(SYNONYM)")
	return p.Bytes(), nil
}

// isObject reports whether the ABIs differ in how they represent a handle of that type.
func isObject(abi *table.ABI, name string) bool {
	return slices.Contains(abi.Handles, name) && (!strings.HasPrefix(name, "T_") || name == "T_pvar_handle")
}

func isCallback(abi *table.ABI, name string) bool {
	return slices.ContainsFunc(abi.Callbacks, func(f table.Function) bool { return f.Name == name })
}

func peerType(abi *table.ABI, name string) string {
	if isObject(abi, name) || name == "Status" {
		return "abi_" + name
	}
	return name
}

func peerDeclaration(abi *table.ABI, p table.Param) string {
	if isCallback(abi, p.Type) {
		return "abi_callback " + p.Name
	}
	p.Type = peerType(abi, p.Type)
	return p.Declaration()
}

// A translation holds the statements before a call, its arguments, and the statements after it.
type translation struct{ before, arguments, after []string }

func (t *translation) add(before, argument, after string) {
	if before != "" {
		t.before = append(t.before, before)
	}
	if t.arguments = append(t.arguments, argument); after != "" {
		t.after = append(t.after, after)
	}
}

func peerBody(abi *table.ABI, f table.Function) ([]string, error) {
	switch {
	case variadic(f):
		return []string{variadicBody(f)}, nil
	case convertsHandle(f) && f.Returns == "int":
		return []string{fmt.Sprintf("return %s_to_fint(in_%[1]s(%s));", f.Params[0].Type, f.Params[0].Name)}, nil
	case convertsHandle(f):
		return []string{fmt.Sprintf("return out_%s(%[1]s_from_fint(%s));", f.Returns, f.Params[0].Name)}, nil
	}
	var t translation
	for _, p := range f.Passed() {
		if err := t.translate(abi, f, p); err != nil {
			return nil, err
		}
	}
	call := fmt.Sprintf("call_%s(%s)", f.Name, strings.Join(t.arguments, ", "))
	switch {
	case f.Returns != "int":
		return []string{"return " + call + ";"}, nil
	case t.after == nil:
		return append(t.before, "return out_error("+call+");"), nil
	}
	return slices.Concat(t.before, []string{"int code = " + call + ";"}, t.after, []string{"return out_error(code);"}), nil
}

// passedKinds are converted as the addresses that they are, and verbatimKinds not at all.
var (
	passedKinds   = []string{"buffer", "attached_buffer", "weights"}
	verbatimKinds = []string{"logical", "index"}
)

func (t *translation) translate(abi *table.ABI, f table.Function, p table.Param) error {
	kind, name := p.Kind, p.Name
	if isObject(abi, p.Type) {
		kind = p.Type
	}
	with := func(format string) string {
		return strings.NewReplacer("$", name, "KIND", kind, "TYPE", table.CName(p.Type)).Replace(format)
	}
	switch {
	case isCallback(abi, p.Type):
		t.add("", fmt.Sprintf("in_%s(%s)", p.Type, name), "")
	case p.Type == "Status" && p.Length != "":
		t.add(with("STATUSES($, "+length(f, p)+");"), with("$_"), with("STORE_STATUSES($);"))
	case p.Type == "Status" && p.Const:
		t.add(with("MPI_Status $_;"), with("in_status($, &$_)"), "")
	case p.Type == "Status":
		t.add(with("MPI_Status $_ = UNSET_STATUS;"), with("ignores($) ? NULL : &$_"), with("store_status($, &$_);"))
	case p.Type == "char" && p.Length != "":
		t.add(with("char $_[MPI_"+p.Length+"];"), with("$ ? $_ : NULL"),
			with("if (code == MPI_SUCCESS) store_string($, $_, ABI_"+p.Length+", "+resultLength(f)+");"))
	case kind == "" || slices.Contains(verbatimKinds, kind):
		t.add("", name, "")
	case !p.Pointer() || slices.Contains(passedKinds, kind):
		t.add("", with("in_KIND($)"), "")
	case kind == "bound_object":
		t.add(with("word $_;"), with("in_KIND($, &$_)"), "")
	case kind == "detached_buffer":
		t.add("", name, with("if (code == MPI_SUCCESS) revise_KIND($);"))
	case kind == "attribute":
		t.add("", name, with("if (code == MPI_SUCCESS && *flag) revise_KIND($, "+t.arguments[1]+");"))
	case kind == "contents":
		t.add("", name, with("if (code == MPI_SUCCESS) revise_KIND($, "+t.arguments[0]+");"))
	case p.Array != "" && p.Length == "":
		return fmt.Errorf("the array %s needs a length", name)
	case p.Array != "" && p.Const:
		t.add(with("IN_ARRAY(KIND, TYPE, $, "+length(f, p)+");"), with("$_"), with("RELEASE($);"))
	case p.Array != "" && kind == "Request":
		t.add(with("IN_ARRAY(KIND, TYPE, $, "+length(f, p)+");"), with("$_"), with("STORE_REQUESTS($);"))
	case p.Array != "":
		t.add(with("OUT_ARRAY(TYPE, $, "+length(f, p)+");"), with("$_"), with("STORE_ARRAY(KIND, TYPE, $);"))
	case p.Result || kind == "source_order":
		t.add(with("RESULT(TYPE, $);"), with("$ ? &$_ : NULL"), with("STORE_VARIABLE(KIND, $);"))
	default:
		t.add(with("VARIABLE(KIND, TYPE, $);"), with("$ ? &$_ : NULL"), with("STORE_VARIABLE(KIND, $);"))
	}
	return nil
}

// length returns the length of the array p as an expression of C.
func length(f table.Function, p table.Param) string {
	switch p.Length {
	case "@peers", "@indegree", "@outdegree":
		return "shape_of(in_Comm(comm))." + p.Length[1:]
	case "@peers_unless_in_place":
		return "in_buffer(sendbuf) == MPI_IN_PLACE ? 0 : shape_of(in_Comm(comm)).peers"
	case "@count_at_root":
		return "shape_of(in_Comm(comm)).rank == root ? count : 0"
	}
	if slices.ContainsFunc(f.Params, func(q table.Param) bool { return q.Name == p.Length && q.Pointer() }) {
		return p.Length + " ? *" + p.Length + " : 0"
	}
	return p.Length
}

func resultLength(f table.Function) string {
	if slices.Contains(paramNames(f), "resultlen") {
		return "resultlen"
	}
	return "NULL"
}
