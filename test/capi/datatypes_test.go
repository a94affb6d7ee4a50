//go:build ctests

package capi

import "testing"

func TestMarkersOfMPI1SetBounds(t *testing.T) {
	wantIn(t, run(t, build(t, "testdata/markers.c"), t.TempDir()+"/file"), "bounds", "transfers", "file_views")
}

func TestFortranDatatypesNeedNoDescriptionOfTheCompiler(t *testing.T) {
	wantIn(t, run(t, prefix+"/bin/mpiexec", "-n", "4", build(t, "testdata/fortran_types.c")), "reductions", "kinds", "properties")
}
