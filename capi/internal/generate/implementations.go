package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/navette-mpi/navette/capi/internal/table"
)

// implementations are the functions that have been written by hand.
type implementations struct {
	inGo map[string]signature // by the name of the C function, in camel case
	inC  map[string]bool      // local_Xxx of shim/local.h, true if it may decline a call
	// navette_fast_Xxx of fast/fast.h, with the parameters that it may revise before it declines.
	fast map[string][]string
}

// A signature holds the types of a Go function.
type signature struct {
	name            string // with its package
	params, results []string
	fallible        bool // an error follows the results
}

// goPackages have the implementations, whose names leave out a prefix.
var goPackages = map[string]string{"bind": "", "errcode": "", "mpit": "T"}

var localFunction = regexp.MustCompile(`(?m)^static inline (\w+) local_(\w+)\(`)

var (
	fastFunction     = regexp.MustCompile(`(?m)^bool navette_fast_(\w+)\(([^;]*)\);`)
	revisedParameter = regexp.MustCompile(`REVISED\((\w+)\)`)
)

func findImplementations(root string) (implementations, error) {
	found := implementations{map[string]signature{}, map[string]bool{}, map[string][]string{}}
	fast, err := os.ReadFile(filepath.Join(root, "capi/fast/fast.h"))
	if err != nil {
		return found, err
	}
	for _, m := range fastFunction.FindAllStringSubmatch(string(fast), -1) {
		found.fast[m[1]] = nil
		for _, revised := range revisedParameter.FindAllStringSubmatch(m[2], -1) {
			found.fast[m[1]] = append(found.fast[m[1]], revised[1])
		}
	}
	local, err := os.ReadFile(filepath.Join(root, "capi/shim/local.h"))
	if err != nil {
		return found, err
	}
	for _, m := range localFunction.FindAllStringSubmatch(string(local), -1) {
		found.inC[m[2]] = m[1] == "bool"
	}
	for name := range goPackages {
		directory := filepath.Join(root, "capi/internal", name)
		files, err := os.ReadDir(directory)
		if err != nil {
			return found, err
		}
		for _, file := range files {
			if err := found.readGo(filepath.Join(directory, file.Name())); err != nil {
				return found, err
			}
		}
	}
	return found, nil
}

func (found implementations) readGo(path string) error {
	if filepath.Ext(path) != ".go" || strings.HasSuffix(path, "_test.go") {
		return nil
	}
	file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
	if err != nil {
		return err
	}
	for _, declaration := range file.Decls {
		f, ok := declaration.(*ast.FuncDecl)
		if !ok || f.Recv != nil || !f.Name.IsExported() {
			continue
		}
		s := signature{name: file.Name.Name + "." + f.Name.Name, params: typeNames(f.Type.Params), results: typeNames(f.Type.Results)}
		if last := len(s.results) - 1; last >= 0 && s.results[last] == "error" {
			s.results, s.fallible = s.results[:last], true
		}
		found.inGo[goPackages[file.Name.Name]+f.Name.Name] = s
	}
	return nil
}

func typeNames(fields *ast.FieldList) (names []string) {
	if fields == nil {
		return nil
	}
	for _, field := range fields.List {
		names = append(names, slices.Repeat([]string{strings.Replace(types.ExprString(field.Type), "bind.", "", 1)}, max(len(field.Names), 1))...)
	}
	return names
}

func (found implementations) supports(f table.Function) bool {
	_, inGo := found.inGo[goName(f)]
	_, inC := found.inC[f.Name]
	return inGo || inC || convertsHandle(f)
}

func convertsHandle(f table.Function) bool {
	return strings.HasSuffix(f.Name, "_toint") || strings.HasSuffix(f.Name, "_fromint")
}

// fileAccess matches the functions that read and write files. Its second group names an mpiio.Kind.
var fileAccess = regexp.MustCompile(`^File_(i?)((?:read|write).*?)(_begin|_end)?$`)

// goName returns the key of the implementation of f.
func goName(f table.Function) string {
	return camel(fileAccess.ReplaceAllString(f.Meaning, "File_${1}access$3"))
}

// camel turns Type_create_struct into TypeCreateStruct.
func camel(name string) (joined string) {
	for word := range strings.SplitSeq(name, "_") {
		joined += strings.ToUpper(word[:1]) + word[1:]
	}
	return joined
}
