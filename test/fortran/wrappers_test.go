//go:build ctests

package fortran

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

// newTree returns a copy of the installed tree in which no modules have been built.
func newTree(t *testing.T) (tree, modules string) {
	tree = filepath.Join(t.TempDir(), "tree")
	run(t, "cp", "-al", prefix, tree)
	modules = tree + "/lib/navette/fortran"
	run(t, "find", modules, "-mindepth", "1", "-maxdepth", "1", "!", "-type", "f", "-exec", "rm", "-r", "{}", "+")
	return tree, modules
}

// disguise returns gfortran under another name and version.
func disguise(t *testing.T, version string) string {
	script := filepath.Join(t.TempDir(), "fc")
	text := "#!/bin/sh\n[ \"$1\" = --version ] && echo " + version + " && exit\nexec gfortran -ffree-line-length-none \"$@\"\n"
	if err := os.WriteFile(script, []byte(text), 0o755); err != nil {
		t.Fatal(err)
	}
	return script
}

func TestCMakeFindsAllThreeInterfaces(t *testing.T) {
	directory := t.TempDir()
	run(t, "cmake", "-S", testdata("cmake"), "-B", directory, "-DCMAKE_Fortran_COMPILER=gfortran", "-DMPI_HOME="+prefix)
	run(t, "cmake", "--build", directory)
	wantOnThreeRanks(t, "one of 3", directory+"/hello")
}

func TestPkgConfigNamesTheModulesOfTheFirstCompiler(t *testing.T) {
	tree, _ := newTree(t)
	run(t, tree+"/bin/mpif90", "-show")
	run(t, tree+"/bin/mpif90", "-fc="+flang.command, "-show")
	flags := run(t, "env", "PKG_CONFIG_PATH="+tree+"/lib/pkgconfig", "pkg-config", "--cflags", "--libs", "navette-fort")
	program := filepath.Join(t.TempDir(), "hello")
	run(t, append([]string{"gfortran", "-fallow-argument-mismatch", testdata("cmake/hello.f90"), "-o", program}, strings.Fields(flags)...)...)
	wantOnThreeRanks(t, "one of 3", program)
}

func TestSeveralFirstUsesAtOnceLeaveOneSetOfModules(t *testing.T) {
	tree, modules := newTree(t)
	var all sync.WaitGroup
	for _, name := range []string{"mpifort", "mpif90", "mpif77"} {
		all.Go(func() {
			if output, err := attempt(t, tree+"/bin/"+name, "-c", testdata("cmake/hello.f90")); err != nil {
				t.Errorf("%s: %v\n%s", name, err, output)
			}
		})
	}
	all.Wait()
	if made := run(t, "find", modules, "-mindepth", "1", "-type", "d"); strings.Count(made, "\n") != 1 {
		t.Errorf("the directories are:\n%s", made)
	}
}

func TestAReadOnlyTreeLeavesTheModulesToTheCache(t *testing.T) {
	tree, modules := newTree(t)
	run(t, "chmod", "a-w", modules)
	defer run(t, "chmod", "u+w", modules)
	command := []string{tree + "/bin/mpifort", "-showme:incdirs"}
	if os.Geteuid() == 0 { // who could write all the same
		command = append([]string{"setpriv", "--bounding-set=-dac_override"}, command...)
	}
	cache := t.TempDir()
	wantIn(t, run(t, slices.Concat([]string{"env", "XDG_CACHE_HOME=" + cache}, command)...), cache+"/navette/fortran/gfortran-")
	refusal, _ := attempt(t, slices.Concat([]string{"env", "XDG_CACHE_HOME=" + modules}, command)...)
	wantIn(t, refusal, "name a writable directory in XDG_CACHE_HOME")
}

func TestANewVersionOfACompilerGetsItsOwnModules(t *testing.T) {
	modulesOf := func(command string) string {
		return run(t, "env", "NAVETTE_FC="+command, prefix+"/bin/mpifort", "-showme:incdirs")
	}
	usual := modulesOf("gfortran")
	if renamed := modulesOf(strings.TrimSpace(run(t, "which", "gfortran"))); renamed != usual {
		t.Errorf("by its path the compiler has %s, and by its name %s", renamed, usual)
	}
	if modulesOf(disguise(t, "GNU Fortran 99")) == usual {
		t.Errorf("both versions have %s", usual)
	}
}

func TestAnUnknownCompilerPassesAddresses(t *testing.T) {
	unknown := compiler{disguise(t, "Unheard-of 1.0"), gfortran.strict}
	wantOnThreeRanks(t, "ok", unknown.build(t, "f08.f90"), "file")
	output, _ := attempt(t, unknown.build(t, "sections.f90", "-w"))
	wantIn(t, output, "wrong: the constants")
}

func TestAMissingCompilerIsNamed(t *testing.T) {
	output, err := attempt(t, prefix+"/bin/mpifort", "-fc=no-such-compiler", "x.f90")
	if wantIn(t, output, "'no-such-compiler'", "NAVETTE_FC"); err == nil {
		t.Error("the wrapper succeeded")
	}
}

func TestTheOtherNameOfTheCxxWrapper(t *testing.T) {
	wantIn(t, run(t, prefix+"/bin/mpic++", "-showme:version"), "Language: C++")
}

func TestACompilerWithLongIntegersIsRefused(t *testing.T) {
	output, _ := attempt(t, prefix+"/bin/mpifort", "-fc=gfortran -fdefault-integer-8", "-show")
	wantIn(t, output, "cannot build the modules", "default_integers_must_be_those_of_c")
}
