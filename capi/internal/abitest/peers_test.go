//go:build ctests

package abitest

import (
	"cmp"
	"debug/elf"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/navette-mpi/navette/capi/internal/table"
)

// installed returns where a peer is.
func installed(facts *table.Facts) string {
	name := map[string]string{"mpich": "mpich", "ompi": "openmpi"}[facts.Name]
	return filepath.Join(cmp.Or(os.Getenv("MPI_PEERS"), os.Getenv("HOME")+"/.cache/mpi-peers"), name)
}

func theirLibrary(facts *table.Facts) string {
	return installed(facts) + "/lib/" + libraries[facts.Name]
}

const includes = "#define OMPI_OMIT_MPI1_COMPAT_DECLS 0\n#include <mpi.h>\n#ifdef OPEN_MPI\n#include <mpi-ext.h>\n#endif\n"

// namesIn returns the identifiers of a peer's header.
func namesIn(t *testing.T, facts *table.Facts) map[string]bool {
	names := map[string]bool{}
	text := run(t, "cc", "-E", "-dD", "-I"+installed(facts)+"/include", write(t, "names.c", includes))
	for _, name := range regexp.MustCompile(`\w+`).FindAllString(text, -1) {
		names[name] = true
	}
	return names
}

func symbols(t *testing.T, library string) map[string]elf.Symbol {
	file, err := elf.Open(library)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	list, err := file.DynamicSymbols()
	if err != nil {
		t.Fatal(err)
	}
	defined := map[string]elf.Symbol{}
	for _, symbol := range list {
		if symbol.Section != elf.SHN_UNDEF {
			defined[symbol.Name] = symbol
		}
	}
	return defined
}

func TestEveryConstantIsThePeers(t *testing.T) {
	forPeers(t, func(t *testing.T, facts *table.Facts) {
		names, exported := namesIn(t, facts), symbols(t, ourLibrary(facts))
		source := includes + "#include <stdio.h>\nint main(void) {\n"
		for _, c := range facts.Values {
			switch name := table.CName(c.Name); {
			case strings.HasSuffix(name, "VERSION"): // the one that we report
			case isSymbol(c.Value) && names[name]:
				source += fmt.Sprintf("if ((void *)%s != &%s) puts(%[1]q);\n", name, c.Value)
			case isSymbol(c.Value): // only other builds have it
			case strings.HasPrefix(c.Value, "0x"):
				source += fmt.Sprintf("if ((int)%s != (int)%s) puts(%[1]q);\n", name, c.Value)
			default:
				source += fmt.Sprintf("if ((long)%s != %s) puts(%[1]q);\n", name, c.Value)
			}
		}
		program := build(t, write(t, "constants.c", source+"}\n"), installed(facts)+"/include", theirLibrary(facts))
		if wrong := run(t, program); wrong != "" {
			t.Errorf("these have other values:\n%s", wrong)
		}
		for _, constants := range abi.AllConstants() {
			for _, c := range constants.Values {
				name := table.CName(c.Name)
				_, isData := exported[name]
				isNullOrFunction := strings.Contains(name, "_FN") || strings.HasPrefix(c.Name, "ARGV")
				if names[name] && table.Lookup(facts.Values, c.Name) == "" && !isData && !isNullOrFunction && !strings.HasSuffix(name, "VERSION") {
					t.Errorf("the facts lack %s", name)
				}
			}
		}
	})
}

func TestFortransValuesAreThePeers(t *testing.T) {
	parameter := regexp.MustCompile(`(?i)parameter \(MPI_(\w+)=(-?\d+)\)`)
	forPeers(t, func(t *testing.T, facts *table.Facts) {
		text := run(t, "sh", "-c", `cat "$0"/include/mpif*.h`, installed(facts))
		compared := 0
		for _, m := range parameter.FindAllStringSubmatch(text, -1) {
			ours, err := strconv.ParseInt(cmp.Or(table.Lookup(facts.Fortran, m[1]), table.Lookup(facts.Values, m[1])), 0, 64)
			// Fortran's strings have no terminator, and Open MPI's header understates its version.
			if err != nil || strings.HasPrefix(m[1], "MAX_") || strings.HasSuffix(m[1], "VERSION") {
				continue
			}
			if compared++; fmt.Sprint(int32(ours)) != m[2] {
				t.Errorf("MPI_%s is %s, not %d", m[1], m[2], int32(ours))
			}
		}
		if compared < 200 {
			t.Errorf("only %d constants were found", compared)
		}
	})
}

func TestEveryPrototypeIsThePeers(t *testing.T) {
	forPeers(t, func(t *testing.T, facts *table.Facts) {
		names, source := namesIn(t, facts), "#define const\n"+includes
		for _, f := range functions(facts) {
			if names[f.Name] {
				source += fmt.Sprintf("#ifndef %s\n%s;\n#endif\n", f.Name, f.Declaration(""))
			}
		}
		run(t, "cc", "-fsyntax-only", "-w", "-I"+installed(facts)+"/include", write(t, "prototypes.c", source))
	})
}

func TestSizesAndOffsetsAreThePeers(t *testing.T) {
	body := "#include <stddef.h>\n#include <stdio.h>\n#define SHOW(x) printf(#x \" %zu\\n\", x);\nint main(void) {\nSHOW(sizeof(TYPE(Status)))"
	for _, field := range []string{"SOURCE", "TAG", "ERROR"} {
		body += "SHOW(offsetof(TYPE(Status), MPI_" + field + "))"
	}
	for _, name := range abi.Handles {
		if !strings.HasPrefix(name, "T_") {
			body += "SHOW(sizeof(TYPE(" + name + ")))"
		}
	}
	body += "SHOW(sizeof(MPI_Aint)) SHOW(sizeof(MPI_Offset)) SHOW(sizeof(MPI_Count)) SHOW(sizeof(MPI_Fint))}\n"
	forPeers(t, func(t *testing.T, facts *table.Facts) {
		output := func(head string, flags ...string) string {
			program := filepath.Join(t.TempDir(), "program")
			run(t, append([]string{"cc", "-o", program, write(t, "sizes.c", head+body)}, flags...)...)
			return run(t, program)
		}
		theirs := output(includes+"#define TYPE(name) MPI_##name\n", "-I"+installed(facts)+"/include")
		ours := output("#include \"convert.h\"\n#define TYPE(name) abi_##name\n", `-DNAVETTE_RELEASE=""`, "-I"+root+"/capi/abi", "-I"+root+"/capi/abi/"+facts.Name)
		if ours != theirs {
			t.Errorf("ours:\n%s\ntheirs:\n%s", ours, theirs)
		}
	})
}

// QMPI is MPICH's own interface for tools, and the rest are for a debugger or for Fortran's own library.
var private = regexp.MustCompile(`^(QMPI|MPIR_[CF]|OMPI_TEST|ompi_mpi_.*_addr$)`)

func TestEverySymbolOfTheHeaderIsExported(t *testing.T) {
	forPeers(t, func(t *testing.T, facts *table.Facts) {
		// Open MPI has Fortran's predefined callbacks in its C library, and macros of the same names.
		names, ours := namesIn(t, facts), symbols(t, ourFortranLibrary(facts))
		maps.Copy(ours, symbols(t, ourLibrary(facts)))
		var faults []string
		for name, theirs := range symbols(t, theirLibrary(facts)) {
			switch symbol, exported := ours[name]; {
			case !names[name] || private.MatchString(name):
			case !exported:
				faults = append(faults, name)
			case elf.ST_TYPE(theirs.Info) == elf.STT_OBJECT && symbol.Size != theirs.Size:
				faults = append(faults, fmt.Sprintf("%s has %d bytes, not %d", name, symbol.Size, theirs.Size))
			}
		}
		if slices.Sort(faults); faults != nil {
			t.Errorf("missing or wrong:\n%s", strings.Join(faults, "\n"))
		}
	})
}

func launchOnPeer(t *testing.T, facts *table.Facts, arguments ...string) string {
	t.Helper()
	options := map[string][]string{
		"mpich": {"-iface", "lo"},
		"ompi":  {"--allow-run-as-root", "--oversubscribe", "--mca", "pml", "ob1", "--mca", "btl", "self,sm", "--mca", "osc", "^ucx"},
	}[facts.Name]
	return run(t, slices.Concat([]string{"env", "UCX_TLS=self,sm", "UCX_NET_DEVICES=lo", installed(facts) + "/bin/mpiexec"}, options, arguments)...)
}

func TestOneBinaryPassesOnItsOwnLibraryAndOnOurs(t *testing.T) {
	forPeers(t, func(t *testing.T, facts *table.Facts) {
		program := build(t, "testdata/conversions.c", installed(facts)+"/include", theirLibrary(facts))
		theirs := launchOnPeer(t, facts, "-n", "4", program)
		ours := launch(t, "-n", "4", "env", "LD_PRELOAD="+ourLibrary(facts), program, "navette")
		for _, output := range []string{theirs, ours} {
			if !strings.Contains(output, "ignored_handles_may_be_anything") {
				t.Errorf("the last step did not run:\n%s", output)
			}
		}
	})
}
