//go:build linux && cgo

package abitest

import (
	"cmp"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/navette-mpi/navette/capi/internal/table"
)

const root = "../../.."

var (
	abi       *table.ABI
	peers     []*table.Facts
	prefix    string
	libraries = map[string]string{"mpich": "libmpi.so.12", "ompi": "libmpi.so.40"}
)

func TestMain(m *testing.M) {
	var errs [3]error
	abi, errs[0] = table.Standard()
	peers, errs[1] = table.Peers()
	prefix, errs[2] = os.MkdirTemp("", "abitest")
	if err := cmp.Or(errs[:]...); err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(prefix)
	if output, err := exec.Command("flock", root+"/Makefile", "make", "-j2", "-C", root, "install", "PREFIX="+prefix).CombinedOutput(); err != nil {
		log.Panicf("make install: %v\n%s", err, output)
	}
	m.Run()
}

func run(t *testing.T, command ...string) string {
	t.Helper()
	output, err := exec.CommandContext(t.Context(), command[0], command[1:]...).CombinedOutput()
	if err != nil {
		t.Fatalf("%q: %v\n%s", command, err, output)
	}
	return string(output)
}

func write(t *testing.T, name, content string) (path string) {
	t.Helper()
	path = filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func ourLibrary(facts *table.Facts) string {
	return filepath.Join(prefix, "lib/navette", facts.Name, libraries[facts.Name])
}

// build links a program to a library as a package would: bound at once, and with copies of the library's objects.
func build(t *testing.T, source, include, library string) string {
	t.Helper()
	// go test reuses a result until something that the test has looked at changes.
	for _, sources := range []string{"capi", "cmd", "internal", "test/capi/testdata"} {
		_ = filepath.WalkDir(filepath.Join(root, sources), func(string, fs.DirEntry, error) error { return nil })
	}
	program := filepath.Join(t.TempDir(), "program")
	run(t, "cc", "-Wall", "-Wextra", "-Werror", "-Wno-deprecated-declarations", "-DOMPI_OMIT_MPI1_COMPAT_DECLS=0", "-I"+include, "-I"+root+"/test/capi/testdata",
		source, "-o", program, "-pthread", library, "-Wl,-z,now,-rpath,"+filepath.Dir(library))
	return program
}

func buildFromFacts(t *testing.T, facts *table.Facts, source string) string {
	t.Helper()
	return build(t, source, filepath.Dir(write(t, "mpi.h", header(facts))), ourLibrary(facts))
}

func buildStandard(t *testing.T, source string) string {
	t.Helper()
	return build(t, source, prefix+"/include", prefix+"/lib/libmpi_abi.so.1")
}

func launch(t *testing.T, arguments ...string) string {
	t.Helper()
	return run(t, append([]string{"env", "NAVETTE_INTERFACES=127.0.0.1/8", "NAVETTE_USIZE=4", "NAVETTE_NAME_DIRECTORY=" + t.TempDir(),
		prefix + "/bin/mpiexec"}, arguments...)...)
}

func forPeers(t *testing.T, test func(*testing.T, *table.Facts)) {
	for _, facts := range peers {
		t.Run(facts.Name, func(t *testing.T) { test(t, facts) })
	}
}

// Each program checks itself, and prints the name of a step once it has passed.
func TestProgramsOfTheStandardABIPassOnTheOthers(t *testing.T) {
	for _, program := range []struct{ name, ranks, argument, lastStep string }{
		{"point", "4", "", "allocated_memory"}, {"requests", "4", "", "threads"}, {"many_receives", "4", "", "a_burst_keeps"},
		{"sessions", "4", "", "partitions"}, {"datatypes", "4", "", "counts_of_predefined_types"},
		{"collectives", "4", "", "among_all"}, {"communicators", "4", "", "attributes"}, {"windows", "4", "", "requests"},
		{"files", "4", "all", "representations"}, {"errors", "4", "all", "own_codes"}, {"dynamic", "2", "", "join"}, {"tools", "2", "", "categories"},
	} {
		t.Run(program.name, func(t *testing.T) {
			forPeers(t, func(t *testing.T, facts *table.Facts) {
				command := []string{"-n", program.ranks, buildFromFacts(t, facts, root+"/test/capi/testdata/"+program.name+".c")}
				if output := launch(t, append(command, strings.Fields(program.argument)...)...); !strings.Contains(output, program.lastStep) {
					t.Errorf("the step %s did not run:\n%s", program.lastStep, output)
				}
			})
		})
	}
}

func TestWhatDiffersIsConverted(t *testing.T) {
	forPeers(t, func(t *testing.T, facts *table.Facts) {
		output := launch(t, "-n", "4", buildFromFacts(t, facts, "testdata/conversions.c"), "navette")
		if !strings.Contains(output, "mistakes") {
			t.Errorf("the last step did not run:\n%s", output)
		}
	})
}

func TestRanksOfOneJobMayDiffer(t *testing.T) {
	const source = root + "/test/capi/testdata/collectives.c"
	command := []string{"-n", "2", buildStandard(t, source)}
	for _, facts := range peers {
		command = append(command, ":", "-n", "1", buildFromFacts(t, facts, source))
	}
	if output := launch(t, command...); !strings.Contains(output, "among_all") {
		t.Errorf("the steps did not run:\n%s", output)
	}
}

func TestSourceBuildsHaveFortransViewOfHandles(t *testing.T) {
	program := buildStandard(t, "testdata/fortran_view.c")
	if output := launch(t, "-n", "1", program); !strings.Contains(output, "fortran_view") {
		t.Errorf("the step did not run:\n%s", output)
	}
}
