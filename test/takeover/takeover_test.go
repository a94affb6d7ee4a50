//go:build linux && cgo

package takeover

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

var prefix string

func TestMain(m *testing.M) {
	scratch, err := os.MkdirTemp("", "takeover")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(scratch)
	prefix = scratch + "/it's here"
	m.Run()
}

func install(t *testing.T) {
	if _, err := os.Stat(prefix); err == nil {
		return
	}
	// go test reuses a result until something that the test has looked at changes.
	for _, sources := range []string{"../../capi", "../../cmd", "../../internal", "testdata"} {
		_ = filepath.WalkDir(sources, func(string, fs.DirEntry, error) error { return nil })
	}
	if output, err := exec.Command("flock", "../../Makefile", "make", "-j2", "-C", "../..", "install", "PREFIX="+prefix).CombinedOutput(); err != nil {
		t.Fatalf("make install: %v\n%s", err, output)
	}
}

// runScripts gives scripts the commands of testdata/bin, the launcher's mock ssh, and:
//
//	$PREFIX  where Navette is installed
//	$C       the directory of the C sources
func runScripts(t *testing.T, dir string) {
	install(t)
	here, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir: dir,
		Setup: func(env *testscript.Env) error {
			env.Setenv("PATH", strings.Join([]string{prefix + "/bin", here + "/testdata/bin", here + "/../../cmd/navette/testdata/bin", env.Getenv("PATH")}, ":"))
			env.Setenv("PREFIX", prefix)
			env.Setenv("C", here+"/testdata/c")
			return nil
		},
	})
}

func TestScripts(t *testing.T) { runScripts(t, "testdata/script") }
