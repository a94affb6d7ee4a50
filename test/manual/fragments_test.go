//go:build manual

package manual

import (
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

// fragmentary matches the complaints that come from showing only part of a function.
var fragmentary = regexp.MustCompile(`(declared|imported) and not used|no new variables`)

func TestGoFragmentsFitTheAPI(t *testing.T) {
	context, err := os.ReadFile("testdata/context.go")
	if err != nil {
		t.Fatal(err)
	}
	files := token.NewFileSet()
	config := types.Config{Importer: importer.ForCompiler(files, "gc", exportData)}
	for _, p := range readPages(t) {
		for _, b := range p.blocks {
			if b.language != "go" || b.file() != "" {
				continue
			}
			source := "//line " + b.place + "\n\n" + b.text
			if !strings.HasPrefix(b.text, "func ") {
				source = "func fragment() error {\n" + source + "return nil\n}"
			}
			file, err := parser.ParseFile(files, "context.go", string(context)+source, 0)
			if err != nil {
				t.Errorf("%v (a whole program starts with a comment that names its file)", err)
				continue
			}
			config.Error = func(err error) {
				if !fragmentary.MatchString(err.Error()) {
					t.Error(err)
				}
			}
			_, _ = config.Check("fragment", files, []*ast.File{file}, nil) // config.Error has had them
		}
	}
}

func exportData(pkg string) (io.ReadCloser, error) {
	list := exec.Command("go", "list", "-trimpath", "-export", "-f", "{{.Export}}", pkg)
	list.Stderr = os.Stderr
	path, err := list.Output()
	if err != nil {
		return nil, err
	}
	return os.Open(strings.TrimSpace(string(path)))
}
