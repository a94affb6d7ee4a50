// Package layers holds the order of the project's packages, as tests.
package layers

import (
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const module = "github.com/navette-mpi/navette/"

// layers lists every package from the top down. A directory stands for all below it,
// but for those that a lower layer names.
var layers = []struct{ name, packages string }{
	{"programs", "cmd examples internal/bench test tools"},
	{"bindings", "mpi capi"},
	{"launcher", "internal/launch"},
	{"start-up", "internal/boot"},
	{"traces", "internal/trace"},
	{"observers", "internal/diag/hook internal/diag/monitor internal/diag/peruse"},
	{"MPI objects", "internal/object"},
	{"collectives", "internal/coll"},
	{"checks", "internal/diag/check"},
	{"engine", "internal/engine"},
	{"explanations", "internal/diag/hang"},
	{"other networks", "internal/wan internal/sim"},
	{"transports", "internal/transport"},
	{"message formats", "internal/engine/wire internal/boot/control internal/wan/route"},
	{"data", "internal/data"},
	{"base", "internal/base"},
}

func under(pkg, dir string) bool { return pkg == dir || strings.HasPrefix(pkg, dir+"/") }

// depth returns the index of a package's layer, or -1.
func depth(pkg string) int {
	for i, layer := range slices.Backward(layers) {
		if slices.ContainsFunc(strings.Fields(layer.packages), func(dir string) bool { return under(pkg, dir) }) {
			return i
		}
	}
	return -1
}

// graph holds the imports of each package, on any platform, leaving out tests.
// The project's own packages are named without the module.
type graph map[string][]string

func readGraph(t *testing.T) graph {
	root, g := os.DirFS("../.."), graph{}
	err := fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && outsideModule(root, name):
			return fs.SkipDir
		case path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		return g.addFile(root, name)
	})
	if err != nil || len(g) == 0 {
		t.Fatalf("found %d packages: %v", len(g), err)
	}
	return g
}

func outsideModule(root fs.FS, dir string) bool {
	_, err := fs.Stat(root, dir+"/go.mod")
	base := path.Base(dir)
	return err == nil || base == "testdata" || base[0] == '.' || base[0] == '_'
}

func (g graph) addFile(root fs.FS, name string) error {
	source, err := fs.ReadFile(root, name)
	if err != nil || strings.HasPrefix(string(source), "//go:build ignore") {
		return err
	}
	file, err := parser.ParseFile(token.NewFileSet(), name, source, parser.ImportsOnly)
	if err != nil {
		return err
	}
	imports := g[path.Dir(name)]
	for _, spec := range file.Imports {
		imported, _ := strconv.Unquote(spec.Path.Value)
		if imported = strings.TrimPrefix(imported, module); !slices.Contains(imports, imported) {
			imports = append(imports, imported)
		}
	}
	g[path.Dir(name)] = imports
	return nil
}

func (g graph) has(pkg string) bool {
	_, ours := g[pkg]
	return ours
}

func TestEveryPackageHasALayer(t *testing.T) {
	for _, pkg := range slices.Sorted(maps.Keys(readGraph(t))) {
		if depth(pkg) < 0 {
			t.Errorf("%s has no layer: add it to the table in this test", pkg)
		}
	}
}

func TestImportsPointDown(t *testing.T) {
	g := readGraph(t)
	for pkg, imports := range g {
		for _, imported := range imports {
			if from, to := depth(pkg), depth(imported); g.has(imported) && to >= 0 && to < from {
				t.Errorf("%s (%s) imports %s (%s), which lies above it", pkg, layers[from].name, imported, layers[to].name)
			}
		}
	}
}

func TestOnlyAssemblyNamesATransport(t *testing.T) {
	transports := strings.Fields(`internal/transport/inproc internal/transport/ofi internal/transport/shm internal/transport/tcp
		internal/wan/relay internal/sim/model`)
	for pkg, imports := range readGraph(t) {
		for _, imported := range imports {
			if slices.Contains(transports, imported) && !under(pkg, "internal/boot/job") && pkg != "internal/engine/modelled" && !under(pkg, imported) {
				t.Errorf("%s imports %s; only internal/boot/job and internal/engine/modelled pick transports", pkg, imported)
			}
		}
	}
}

func TestLibrariesNeedOnlyWhatTheGoProjectPublishes(t *testing.T) {
	g := readGraph(t)
	seen := map[string]bool{}
	var visit func(pkg, chain string)
	visit = func(pkg, chain string) {
		if seen[pkg] {
			return
		}
		seen[pkg] = true
		domain, _, _ := strings.Cut(pkg, "/")
		if strings.Contains(domain, ".") && !under(pkg, "golang.org/x") {
			t.Errorf("a public package depends on a third party: %s", chain)
		}
		for _, imported := range g[pkg] {
			visit(imported, chain+" -> "+imported)
		}
	}
	for pkg := range g {
		if under(pkg, "mpi") {
			visit(pkg, pkg)
		}
	}
}
