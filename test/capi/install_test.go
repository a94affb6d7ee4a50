//go:build ctests

package capi

import (
	"debug/elf"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const helloSays = "Navette threw MPI_ERR_RANK"

// plainPrefix returns a name without a space for the installed tree.
func plainPrefix(t *testing.T) string {
	link := filepath.Join(t.TempDir(), "navette")
	if err := os.Symlink(prefix, link); err != nil {
		t.Fatal(err)
	}
	return link
}

func TestShownCommandBuildsTheProgram(t *testing.T) {
	program := filepath.Join(t.TempDir(), `a "quoted" $name`)
	run(t, "sh", "-c", run(t, plainPrefix(t)+"/bin/mpicxx", "-show", "testdata/cmake/hello.cpp", "-o", program))
	wantIn(t, run(t, program), helloSays)
	if shown := run(t, prefix+"/bin/mpicc", "-c", "x.c", "-show"); strings.Contains(shown, "-lmpi_abi") {
		t.Errorf("compiling alone links: %s", shown)
	}
}

func TestPkgConfigFlagsBuildTheProgram(t *testing.T) {
	program := filepath.Join(t.TempDir(), "program")
	flags := run(t, "env", "PKG_CONFIG_PATH="+plainPrefix(t)+"/lib/pkgconfig", "pkg-config", "--cflags", "--libs", "navette")
	run(t, append([]string{"c++", "-std=c++11", "-pedantic-errors", "testdata/cmake/hello.cpp", "-o", program}, strings.Fields(flags)...)...)
	wantIn(t, run(t, program), helloSays)
}

func TestCMakeFindsTheLibrary(t *testing.T) {
	directory := t.TempDir()
	run(t, "cmake", "-S", "testdata/cmake", "-B", directory, "-DMPI_HOME="+prefix)
	run(t, "cmake", "--build", directory)
	wantIn(t, run(t, directory+"/hello"), helloSays)
}

func TestEveryFunctionIsExportedWithItsTwin(t *testing.T) {
	library, err := elf.Open(prefix + "/lib/libmpi_abi.so.1")
	if err != nil {
		t.Fatal(err)
	}
	defer library.Close()
	symbols, err := library.DynamicSymbols()
	if err != nil {
		t.Fatal(err)
	}
	plain, twins := map[string]uint64{}, map[string]uint64{}
	for _, s := range symbols {
		if strings.HasPrefix(s.Name, "MPI_") && elf.ST_BIND(s.Info) == elf.STB_WEAK {
			plain[s.Name] = s.Value
		} else if strings.HasPrefix(s.Name, "PMPI_") {
			twins[s.Name[1:]] = s.Value
		}
	}
	const ofTheABI, conversionsForFortran = 664, 28
	if diff := cmp.Diff(twins, plain); diff != "" || len(plain) != ofTheABI+conversionsForFortran {
		t.Errorf("%d functions; differences from the twins:\n%s", len(plain), diff)
	}
}

func TestHeaderAgreesWithMPICH(t *testing.T) {
	ours, theirs := read(t, prefix+"/include/mpi.h"), read(t, mpichHeader+"/mpi.h")
	ours, _, _ = strings.Cut(ours, "/* Fortran's handles and statuses */") // which are no part of the ABI
	var probe strings.Builder
	probe.WriteString("#include <mpi.h>\n#include <stddef.h>\n#include <stdio.h>\n")
	// Declaring a function or type again is an error unless the types agree. The two
	// partitioned calls are left out: MPICH's header predates an erratum about their count.
	// So are the handles of the tool interface, whose struct tags it spells otherwise.
	for _, declaration := range matches(`(?m)^((?:typedef )?\w+ MPI_\w+\(.*;|typedef struct MPI_ABI_[^T].*;)$`, ours) {
		if !strings.Contains(declaration, "MPI_Psend_init") && !strings.Contains(declaration, "MPI_Precv_init") {
			probe.WriteString(declaration + "\n")
		}
	}
	probe.WriteString(`#define SHOW(x) printf("%s %lld %zu\n", #x, (long long)(intptr_t)(x), sizeof(x));` + "\nint main(void) {\n")
	constants := matches(`(?m)^(?:#define|\s+)\s*(MPIX?_[A-Z0-9_]+)(?: +[^ \n]|\s*=)`, ours+theirs)
	for _, expression := range append(constants, "sizeof(MPI_Status)", "offsetof(MPI_Status, MPI_SOURCE)", "offsetof(MPI_Status, MPI_TAG)",
		"offsetof(MPI_Status, MPI_ERROR)", "(MPI_Aint)-1", "(MPI_Count)-1", "(MPI_Offset)-1") {
		fmt.Fprintf(&probe, "SHOW(%s)\n", expression)
	}
	source := filepath.Join(t.TempDir(), "probe.c")
	if err := os.WriteFile(source, []byte(probe.String()+"}\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	values := run(t, "env", "LD_LIBRARY_PATH="+mpich+"/lib", buildOnMPICH(t, source))
	if diff := cmp.Diff(values, run(t, build(t, source))); diff != "" || len(constants) < 365 {
		t.Errorf("%d constants (-MPICH +Navette):\n%s", len(constants), diff)
	}
}

func read(t *testing.T, path string) string {
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// matches returns the distinct values of the pattern's first group.
func matches(pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		if !slices.Contains(found, match[1]) {
			found = append(found, match[1])
		}
	}
	return found
}
