//go:build ctests

package abitest

import (
	"debug/elf"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/navette-mpi/navette/capi/internal/table"
)

// fortranLibraries are each peer's. Ours has the name of the first.
var fortranLibraries = map[string][]string{
	"mpich": {"libmpifort.so.12"},
	"ompi":  {"libmpi_mpifh.so.40", "libmpi_usempi_ignore_tkr.so.40", "libmpi_usempif08.so.40"},
}

func ourFortranLibrary(facts *table.Facts) string {
	return filepath.Join(prefix, "lib/navette", facts.Name, fortranLibraries[facts.Name][0])
}

// buildFortran builds for a peer, with a compiler that reads its modules.
func buildFortran(t *testing.T, facts *table.Facts, source string, flags ...string) string {
	t.Helper()
	dir, lib := t.TempDir(), installed(facts)+"/lib"
	command := append([]string{installed(facts) + "/../gfortran/bin/gfortran", "-O1", "-I" + installed(facts) + "/include", "-J" + dir,
		"testdata/" + source, "-o", dir + "/program", "-L" + lib, "-Wl,-z,now,-rpath," + lib}, flags...)
	for _, library := range fortranLibraries[facts.Name] {
		command = append(command, "-l:"+library)
	}
	run(t, append(command, "-lmpi")...)
	return dir + "/program"
}

// content returns the first bytes of a variable, at most as many as precede the addresses in a type's table.
func content(t *testing.T, library string, symbol elf.Symbol) string {
	file, err := elf.Open(library)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	section, first := file.Sections[symbol.Section], make([]byte, min(symbol.Size, 16))
	if section.Type != elf.SHT_NOBITS {
		if _, err := section.ReadAt(first, int64(symbol.Value-section.Addr)); err != nil {
			t.Fatal(err)
		}
	}
	return fmt.Sprintf("%d bytes, %x", symbol.Size, first)
}

// These serve the peer's own bindings, and no interface of its modules leads to them.
var privateToFortran = regexp.MustCompile(`^(_init|_fini|mpirinitc_|p?ompix?_\w+_f(08)?|ompi_intercept\w+|P?MPIX?_[A-Z][a-z_]\w*_f(08)?)$|` +
	`_MOD_(mpir_|mpi_status_\w+_assign_)|_C_status$`)

func TestEverySymbolOfTheFortranLibrariesIsExported(t *testing.T) {
	isValue := regexp.MustCompile(`_MOD_|^ompi_f08_`)
	forPeers(t, func(t *testing.T, facts *table.Facts) {
		ours := symbols(t, ourFortranLibrary(facts))
		var faults []string
		for _, library := range fortranLibraries[facts.Name] {
			library = installed(facts) + "/lib/" + library
			for name, theirs := range symbols(t, library) {
				switch symbol, exported := ours[name]; {
				case privateToFortran.MatchString(name):
				case !exported:
					faults = append(faults, name)
				case elf.ST_TYPE(theirs.Info) != elf.STT_OBJECT:
				case symbol.Size != theirs.Size || isValue.MatchString(name) && content(t, ourFortranLibrary(facts), symbol) != content(t, library, theirs):
					faults = append(faults, fmt.Sprintf("%s has %s, not %s", name, content(t, ourFortranLibrary(facts), symbol), content(t, library, theirs)))
				}
			}
		}
		if slices.Sort(faults); faults != nil {
			t.Errorf("missing or wrong:\n%s", strings.Join(faults, "\n"))
		}
	})
}

func TestTheCLibrariesLeaveFortransNamesFree(t *testing.T) {
	forPeers(t, func(t *testing.T, facts *table.Facts) {
		for name := range symbols(t, ourLibrary(facts)) {
			if strings.HasPrefix(name, "mpi_") || strings.HasPrefix(name, "pmpi_") {
				t.Errorf("it exports %s", name)
			}
		}
	})
}

func TestOneFortranBinaryPassesOnItsOwnLibraryAndOnOurs(t *testing.T) {
	forPeers(t, func(t *testing.T, facts *table.Facts) {
		// Without position independence, each name of a procedure has its own address.
		for _, flags := range []string{"-DHEADER -fallow-argument-mismatch", "-DMODULE", "-DF08", "-DF08 -fno-pie -no-pie"} {
			t.Run(flags, func(t *testing.T) {
				program, file := buildFortran(t, facts, "interfaces.F90", strings.Fields(flags)...), t.TempDir()+"/file"
				for _, output := range []string{launchOnPeer(t, facts, "-n", "2", program, file), launch(t, "-n", "2", program, file, "navette")} {
					if strings.Count(output, "ok\n") != 2 {
						t.Errorf("it printed:\n%s", output)
					}
				}
			})
		}
	})
}

func TestFortranMayBeLoadedAfterC(t *testing.T) {
	forPeers(t, func(t *testing.T, facts *table.Facts) {
		host := build(t, "testdata/host.c", installed(facts)+"/include", theirLibrary(facts))
		if output := launch(t, "-n", "2", host, buildFortran(t, facts, "plugin.f90", "-shared", "-fPIC")); output != strings.Repeat("2 ranks, one sentinel\n", 2) {
			t.Errorf("it printed:\n%s", output)
		}
	})
}

func TestALackingExtensionOfFortranIsNamed(t *testing.T) {
	output, err := exec.Command(prefix+"/bin/navette", "exec", buildFortran(t, peers[0], "stream.f90")).CombinedOutput()
	if err == nil || !strings.Contains(string(output), "MPIX_Stream_create is an extension") {
		t.Errorf("it ended with %v and printed:\n%s", err, output)
	}
}
