package main

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/navette-mpi/navette/capi/internal/table"
)

// goCalls returns the Go side of the entry points: the table that Dispatch
// indexes, and adapters from words to the types of each implementation.
func goCalls(abi *table.ABI, written implementations) ([]byte, error) {
	var list, adapters page
	names := map[string]string{} // by body: twins whose conversions are equal share an adapter
	for prefix, f := range exported(abi) {
		name := "nullResult"
		if implementation, ok := written.inGo[goName(f)]; ok {
			body, err := adapt(f, implementation)
			if err != nil {
				return nil, fmt.Errorf("%s%s: %w", prefix, f.Name, err)
			}
			if names[body] == "" {
				names[body] = "call" + camel(f.Name)
				adapters.line("\nfunc %s(f *cmem.Frame) error {\n%s}", names[body], body)
			}
			name = names[body]
		} else if !written.supports(f) {
			return nil, fmt.Errorf("%s%s has no implementation: write %s", prefix, f.Name, goName(f))
		}
		list.line("{%q, %s, errorObject{%s}, %t},", prefix+f.Name, name, errorObject(f), prefix == "MPI_" && queryName.MatchString(f.Name))
	}
	var p page
	p.beginGo("dispatch", "capi/internal/abi", "capi/internal/bind", "capi/internal/cmem", "capi/internal/errcode",
		"capi/internal/handle", "capi/internal/mpit", "capi/internal/self", "internal/object/comm", "internal/object/mpiio")
	p.line("// Fingerprint identifies the numbering of the entry points.\nconst Fingerprint = %#x\n", fingerprint(abi))
	p.line("const firstExtension = %d\n", len(abi.Functions))
	p.line("var entries = [...]entry{\n%s}\n%s", &list, &adapters)
	return p.Bytes(), nil
}

// beginGo writes the head of a Go file, which imports packages of this module.
func (p *page) beginGo(name string, imports ...string) {
	p.line("// %s\n\npackage %s\n", notice, name)
	for _, path := range imports {
		p.line("import %q", "github.com/navette-mpi/navette/"+path)
	}
}

// queryName matches the functions that communicate with nobody and touch no request. Two that
// other threads call by their nature count as well: Abort and Grequest_complete.
var queryName = regexp.MustCompile(`^(Abort|Grequest_complete|Abi_|Alloc_mem|Free_mem|Dims_create|Error_|Get_(count|elements|hw_)|` +
	`Group_|Info_|Op_|Pack|Unpack|Reduce_local|Status_|Test_cancelled|Topo_test|Type_|T_(category_|cvar_|enum_|event_|finalize|pvar_|source_)|` +
	`Cart_(coords|get|rank|shift)|Cartdim_get|Dist_graph_neighbors|Graph_(get|neighbors)|Graphdims_get|` +
	`Comm_(compare|get_|group|rank|remote_|size|test_inter))`)

// errorObject returns the fields that say whose error handler answers for f.
func errorObject(f table.Function) string {
	switch {
	case f.Topic == "Tool interface":
		return "noHandler: true"
	case f.Topic == "Files" && f.Params[0].Type != "File":
		return "kind: handle.File"
	}
	for word, p := range f.Passed() {
		hasHandler := slices.Contains([]string{"Comm", "Win", "File", "Session"}, p.Type) && !p.Result
		if hasHandler || p.Type == "Errhandler" && !p.Pointer() && f.Params[len(f.Params)-1].Result {
			return fmt.Sprintf("kind: handle.%s, at: %d, variable: %t", p.Type, word+1, p.Pointer())
		}
	}
	return ""
}

// goConstants returns the constants of the ABI in Go, and the names of its datatypes.
func goConstants(abi *table.ABI) []byte {
	var values, names page
	for _, constants := range slices.Concat(abi.Constants, abi.Extras) {
		goType := ""
		if slices.Contains(abi.Handles, constants.Type) {
			goType = "Handle"
		}
		for i, c := range constants.Values {
			values.line("%s %s = %s", table.CName(c.Name), goType, c.Value)
			if constants.Type == "Datatype" && (i == 0 || constants.Values[i-1].Value != c.Value) {
				names.line("%s: %[1]q,", table.CName(c.Name))
			}
		}
	}
	var p page
	p.beginGo("abi")
	p.line("// The constants of mpi.h, and a few that only other ABIs have.\nconst (\n%s)\n", &values)
	p.line("// DatatypeNames has one name for each predefined datatype.\nvar DatatypeNames = map[Handle]string{\n%s}", &names)
	return p.Bytes()
}
