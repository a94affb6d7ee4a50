//go:build ctests

package abitest

import (
	"testing"

	"github.com/navette-mpi/navette/capi/internal/table"
)

func TestFortranTakesDeviceArraysAndTheirSections(t *testing.T) {
	driver, dir := useDriver(t)+"/libcuda.so.1", t.TempDir()
	t.Setenv("XDG_CACHE_HOME", dir)
	run(t, prefix+"/bin/mpifort", "-Wall", "-Werror", "-J"+dir, "testdata/cuda/arrays.F90", driver, "-o", dir+"/program")
	wantIn(t, launch(t, "-n", "2", dir+"/program"), "ok\nok\n")
	forPeers(t, func(t *testing.T, facts *table.Facts) {
		flags := []string{driver}
		if facts.Name == "ompi" { // whose module has the compiler copy a section on the host
			flags = append(flags, "-DWITHOUT_SECTIONS")
		}
		wantIn(t, launch(t, "-n", "2", buildFortran(t, facts, "cuda/arrays.F90", flags...)), "ok\nok\n")
	})
}

func TestMpi4pyTakesDeviceArrays(t *testing.T) {
	useDriver(t)
	wantIn(t, launch(t, "-n", "2", installed(peers[0])+"/bin/python", "testdata/cuda/arrays.py"), "ok\nok\n")
}
