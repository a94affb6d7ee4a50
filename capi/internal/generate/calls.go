package main

import (
	"fmt"
	"slices"

	"github.com/navette-mpi/navette/capi/internal/table"
)

// goCalls returns the Go side of the entry points: the table that Dispatch
// indexes, and adapters from words to the types of each implementation.
func goCalls(abi *table.ABI, written implementations) ([]byte, error) {
	var list, adapters page
	names := map[string]string{} // by body: twins whose conversions are equal share an adapter
	for _, f := range abi.Functions {
		name := "declined"
		if implementation, ok := written.inGo["mpi"+camel(f.Meaning)]; ok {
			body, err := adapt(f, implementation)
			if err != nil {
				return nil, fmt.Errorf("MPI_%s: %w", f.Name, err)
			}
			if names[body] == "" {
				names[body] = "call" + camel(f.Name)
				adapters.line("\nfunc %s(f *Frame) error {\n%s}", names[body], body)
			}
			name = names[body]
		} else if !written.supports(f) {
			return nil, fmt.Errorf("MPI_%s has no implementation: write mpi%s", f.Name, camel(f.Meaning))
		}
		list.line("{%q, %s, %s},", "MPI_"+f.Name, name, subject(f))
	}
	var p page
	p.line("// %s\n\npackage bind\n", notice)
	p.line("import %q\n", "github.com/navette-mpi/navette/internal/object/comm")
	p.line("// Fingerprint identifies the numbering of the entry points.\nconst Fingerprint = %#x\n", fingerprint(abi))
	p.line("var entries = [...]entry{\n%s}\n%s", &list, &adapters)
	return p.Bytes(), nil
}

// subject says whose error handler answers for f.
func subject(f table.Function) string {
	switch {
	case f.Topic == "Tool interface":
		return "subject{returnsErrors, 0}"
	case f.Topic != "Files":
	case f.Params[0].Type != "File":
		return "subject{noFile, 0}"
	case f.Params[0].Pointer():
		return "subject{fileVariable, 0}"
	default:
		return "subject{fileArgument, 0}"
	}
	for word, p := range f.Passed() {
		switch {
		case p.Type == "Comm" && !p.Pointer():
			return fmt.Sprintf("subject{commArgument, %d}", word)
		case p.Type == "Comm" && !p.Result:
			return fmt.Sprintf("subject{commVariable, %d}", word)
		case p.Type == "Win" && !p.Pointer():
			return fmt.Sprintf("subject{windowArgument, %d}", word)
		case p.Type == "Win" && !p.Result:
			return fmt.Sprintf("subject{windowVariable, %d}", word)
		case p.Type == "Session" && !p.Pointer():
			return fmt.Sprintf("subject{sessionArgument, %d}", word)
		case p.Type == "Session" && !p.Result:
			return fmt.Sprintf("subject{sessionVariable, %d}", word)
		case p.Type == "Errhandler" && !p.Pointer() && f.Params[len(f.Params)-1].Result:
			return fmt.Sprintf("subject{handlerArgument, %d}", word)
		}
	}
	return "subject{}"
}

// goConstants returns the constants of the ABI in Go, and the names of its datatypes.
func goConstants(abi *table.ABI) []byte {
	var values, names page
	for _, constants := range abi.Constants {
		goType := ""
		if slices.Contains(abi.Handles, constants.Type) {
			goType = "handle"
		}
		for i, c := range constants.Values {
			values.line("%s %s = %s", table.CName(c.Name), goType, c.Value)
			if constants.Type == "Datatype" && (i == 0 || constants.Values[i-1].Value != c.Value) {
				names.line("%s: %[1]q,", table.CName(c.Name))
			}
		}
	}
	var p page
	p.line("// %s\n\npackage bind\n\n// The constants of mpi.h.\nconst (\n%s)\n", notice, &values)
	p.line("var datatypeNames = map[handle]string{\n%s}", &names)
	return p.Bytes()
}
