//go:build applications

package applications

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// sharingCores lets MPICH run more ranks than there are cores in a fair time.
func (i *installation) sharingCores(t *testing.T) *installation {
	dir, changed := t.TempDir(), *i
	run(t, dir, "cc", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC", testdata+"/yield.c", "-o", "yield.so")
	changed.mpiexec = append([]string{"LD_PRELOAD=" + dir + "/yield.so"}, i.mpiexec...)
	return &changed
}

// verdicts returns what a tester of ScaLAPACK has concluded, without its times.
func verdicts(t *testing.T, output string) string {
	grep(t, `PASS|Passed|passed resid`, output)
	totals := regexp.MustCompile(`(?m)^.*(tests (completed|skipped)|TESTS;|\|  P[A-Z]+ ).*$`).FindAllString(output, -1)
	count := func(word string) int { return strings.Count(strings.ToUpper(output), word) }
	return fmt.Sprintln(strings.Join(totals, "\n"), count("PASS"), "passed,", count("FAILED"), "failed")
}

func TestScaLAPACK(t *testing.T) {
	each(t, []*installation{debianMPICH, debianOpenMPI}, func(t *testing.T, i *installation) {
		i = i.sharingCores(t)
		tests := i.root + "/lib/x86_64-linux-gnu/scalapack/" + strings.TrimPrefix(i.name, "debian-") + "-tests"
		for _, folder := range []string{tests, tests + "/PBLAS", tests + "/BLACS"} {
			listed := regexp.MustCompile(`add_test\((\w+)`).FindAllStringSubmatch(grep(t, `add_test\(`, read(t, folder+"/CTestTestfile.cmake")), -1)
			for _, test := range listed {
				// These pass bounds that they never set, and fail whenever what was on the stack there is a NaN.
				if strings.HasSuffix(test[1], "evr") {
					continue
				}
				t.Run(test[1], func(t *testing.T) {
					dir := t.TempDir()
					// The last of the tests of BLACS aborts the job.
					run(t, dir, "sh", "-c", `cp "$0"/*.dat . && sed -i "/Run AUX/s/'T'/'F'/" *.dat`, folder)
					ours := verdicts(t, i.onNavette(t, 4)(dir, folder+"/"+test[1])) // their data ask for four ranks
					theirs := verdicts(t, i.onItsOwn(t, 4)(dir, folder+"/"+test[1]))
					// xdsep fails a case on Open MPI.
					const flawless = " 0 tests completed and failed"
					if better := strings.Contains(ours, flawless) && !strings.Contains(theirs, flawless); ours != theirs && !better {
						t.Errorf("on Navette:\n%s\non its own MPI:\n%s", ours, theirs)
					}
				})
			}
		}
	})
}

func TestMUMPS(t *testing.T) {
	each(t, []*installation{debianOpenMPI}, func(t *testing.T, i *installation) {
		for _, test := range []string{"ssimpletest <input_simpletest_real", "dsimpletest <input_simpletest_real",
			"csimpletest <input_simpletest_cmplx", "zsimpletest <input_simpletest_cmplx"} {
			t.Run(test[:1], func(t *testing.T) {
				atEachSize(t, func(t *testing.T, ranks int) {
					i.agrees(t, ranks, func(start launch, _ string) string {
						return grep(t, "Solution is", start(i.root+"/lib/mumps", "sh", "-c", "./"+test))
					})
				})
			})
		}
	})
}

func TestCP2K(t *testing.T) {
	// This build uses mpi_f08 with descriptors, and needs a later glibc than Debian 12's.
	mpich := conda("cp2k-mpich", "mpich", "cp2k=2026.1=*mpich*", "libxc=7.0.0=cpu*", "sysroot_linux-64=2.39")
	glibc := mpich.root + "/x86_64-conda-linux-gnu/sysroot/lib64"
	loaders := map[*installation][]string{mpich: {glibc + "/ld-linux-x86-64.so.2", "--library-path", glibc}}

	openMPI4 := conda("cp2k-openmpi", "openmpi", "cp2k=2024.2=*openmpi*")
	openMPI4.mpiexec = openMPI(openMPI4.root+"/bin/mpiexec", "--mca btl self,vader --mca oob_tcp_if_include lo --mca plm isolated")

	each(t, []*installation{mpich, openMPI4}, func(t *testing.T, i *installation) {
		i.env = []string{"CP2K_DATA_DIR=" + i.root + "/share/cp2k/data"}
		command := append(loaders[i], i.root+"/bin/cp2k.psmp", "-i", testdata+"/water.inp")
		for _, ranks := range []int{2, 4} {
			t.Run(fmt.Sprint(ranks), func(t *testing.T) {
				i.sharingCores(t).agrees(t, ranks, func(start launch, dir string) string {
					output := start(dir, command...)
					grep(t, fmt.Sprintf("message passing processes +%d$", ranks), output)
					return grep(t, `ENERGY\| Total|Conserved quantity`, output)
				})
			})
		}
	})
}

// The tests of the ABIs run this program with the modules of later releases.
func TestFortranInterfaces(t *testing.T) {
	source := absolute("../../capi/internal/abitest/testdata/interfaces.F90")
	each(t, []*installation{debianMPICH, debianOpenMPI}, func(t *testing.T, i *installation) {
		mpi := strings.TrimPrefix(i.name, "debian-")
		libraries := map[string]string{
			"mpich":   "-lmpichfort",
			"openmpi": "-l:libmpi_usempif08.so.40 -l:libmpi_usempi_ignore_tkr.so.40 -l:libmpi_mpifh.so.40",
		}[mpi]
		for _, style := range []string{"HEADER", "MODULE", "F08"} {
			t.Run(style, func(t *testing.T) {
				dir := t.TempDir()
				program := i.compile(t, "gfortran", source, slices.Concat([]string{"-D" + style, "-J" + dir, "-fallow-argument-mismatch", "-ffree-line-length-none",
					"-I" + i.root + "/lib/x86_64-linux-gnu/fortran/gfortran-mod-15/" + mpi}, strings.Fields(libraries))...)
				grep(t, "^ok$", i.onItsOwn(t, 2)(dir, program, "file"))
				grep(t, "^ok$", i.onNavette(t, 2)(dir, program, "file", "navette"))
			})
		}
	})
}
