//go:build ctests

package fortran

import (
	"debug/elf"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/navette-mpi/navette/internal/trace/format"
)

func TestPrograms(t *testing.T) {
	withEachCompiler(t, func(t *testing.T, c compiler) {
		for _, source := range []string{"include_file.f", "module.f90", "f08.f90", "sections.f90", "profiling.f90"} {
			t.Run(source, func(t *testing.T) { wantOnThreeRanks(t, "ok", c.build(t, source), "file") })
		}
	})
}

func TestObjectsPassBetweenLanguages(t *testing.T) {
	object := buildC(t, "languages.c", "-c")
	withEachCompiler(t, func(t *testing.T, c compiler) { wantOnThreeRanks(t, "ok", c.build(t, "languages.f90", object)) })
}

func TestSectionsPassTheChecker(t *testing.T) {
	wantOnThreeRanks(t, "ok", "--check", gfortran.build(t, "sections.f90"), "file")
}

func TestMistakesGetTheMessagesOfC(t *testing.T) {
	want := run(t, buildC(t, "mistakes.c"))
	wantIn(t, want, "MPI_Send", "-3", "0x3039", "MPI_Comm_set_attr")
	if got := run(t, gfortran.build(t, "mistakes.f90")); got != want {
		t.Errorf("Fortran got:\n%s\nand C:\n%s", got, want)
	}
}

func TestAHangReportAndATraceHaveFortransLines(t *testing.T) {
	withEachCompiler(t, func(t *testing.T, c compiler) {
		report, err := attempt(t, prefix+"/bin/mpiexec", "-n", "2", c.build(t, "stuck.f90"))
		if err == nil {
			t.Error("the job succeeded")
		}
		wantIn(t, report, "MPI_Recv", "stuck.f90:8", "MPI_Wait", "stuck.f90:23")

		trace := t.TempDir()
		wantOnThreeRanks(t, "ok", "--trace", trace, c.build(t, "sections.f90"), "file")
		wantIn(t, callsIn(t, trace+"/rank-0.nvtrace"), "MPI_Irecv sections.f90:42\n", "MPI_Sendrecv sections.f90:56\n")
	})
}

func callsIn(t *testing.T, trace string) (calls string) {
	file, err := os.Open(trace)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	reader, err := format.NewReader(file)
	for r := new(format.Record); err == nil && reader.Next(r) == nil; {
		if r.Kind == format.Enter {
			site := reader.Sites[r.Site]
			calls += fmt.Sprintf("%s %s:%d\n", site.Name, filepath.Base(site.File), site.Line)
		}
	}
	return calls
}

func TestTheLibraryHasEveryProcedureOfTheModules(t *testing.T) {
	library, err := elf.Open(prefix + "/lib/libmpi_abi.so.1")
	if err != nil {
		t.Fatal(err)
	}
	defer library.Close()
	symbols, _ := library.DynamicSymbols() // without them all are missing
	exported := map[string]bool{}
	for _, symbol := range symbols {
		exported[symbol.Name] = symbol.Section != elf.SHN_UNDEF
	}
	source, err := os.ReadFile(prefix + "/lib/navette/fortran/modules_gen.f90")
	names := regexp.MustCompile(`(?:subroutine|function) (mpix?_\w+)\(|name="(\w+)"`).FindAllStringSubmatch(strings.ToLower(string(source)), -1)
	if len(names) < 1000 {
		t.Fatalf("found %d procedures: %v", len(names), err)
	}
	for _, name := range names {
		wanted := []string{name[2]}
		if name[1] != "" {
			wanted = []string{name[1] + "_", "p" + name[1] + "_", strings.Replace(name[1], "_f08ts", "_f08", 1) + "_"}
		}
		for _, symbol := range wanted {
			if !exported[symbol] && !strings.Contains(symbol, "_function") { // those are abstract
				t.Errorf("no symbol %s", symbol)
			}
		}
	}
}
