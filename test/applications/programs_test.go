//go:build applications

package applications

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
)

func TestLAMMPS(t *testing.T) {
	debianOpenMPI.need(t)
	peptide := debianOpenMPI.root + "/share/lammps/examples/peptide"
	each(t, []*installation{condaLAMMPS, debianOpenMPI}, func(t *testing.T, i *installation) {
		atEachSize(t, func(t *testing.T, ranks int) {
			i.agrees(t, ranks, func(start launch, dir string) string {
				melt := start(dir, i.root+"/bin/lmp", "-in", testdata+"/in.melt")
				grep(t, fmt.Sprintf("on %d procs for 200 steps", ranks), melt)

				// This one has long-range forces, whose transforms are parallel.
				check(t, os.Symlink(peptide+"/data.peptide", dir+"/data.peptide"))
				input := regexp.MustCompile(`(?m)^run\s.*`).ReplaceAllString(read(t, peptide+"/in.peptide"), "run 20")
				check(t, os.WriteFile(dir+"/in", []byte(input), 0o666))
				return grep(t, `processor grid|^ +\d+00 +\d\.\d`, melt) + "\n" + grep(t, "^(TotEng|E_coul)", start(dir, i.root+"/bin/lmp", "-in", "in"))
			})
		})
	})
}

// runHPCC returns the report for a matrix of some order, on one row of ranks.
func runHPCC(t testing.TB, start launch, dir string, order, ranks int) string {
	input := strings.NewReplacer("1000         Ns", fmt.Sprint(order, " Ns"), "2            Ps", "1 Ps", "2            Qs", fmt.Sprint(ranks, " Qs")).
		Replace(read(t, debianOpenMPI.root+"/share/doc/hpcc/examples/_hpccinf.txt"))
	check(t, os.WriteFile(dir+"/hpccinf.txt", []byte(input), 0o666))
	start(dir, debianOpenMPI.root+"/bin/hpcc")
	report := read(t, dir+"/hpccoutf.txt")
	grep(t, "^Success=1$", report)
	return report
}

func TestHPCC(t *testing.T) {
	each(t, []*installation{debianOpenMPI}, func(t *testing.T, i *installation) {
		atEachSize(t, func(t *testing.T, ranks int) {
			i.agrees(t, ranks, func(start launch, dir string) string {
				report := runHPCC(t, start, dir, 400, ranks)
				return strings.ReplaceAll(grep(t, `^(CommWorldProcs|HPL_.norm.|PTRANS_residual|MPIRandomAccess\w*_Errors|MPIFFT_N)=`, report), "=", " ")
			})
		})
	})
}

func TestNetPIPE(t *testing.T) {
	programs := map[*installation]string{debianMPICH: "/bin/NPmpich2", debianOpenMPI: "/bin/NPopenmpi"}
	each(t, []*installation{debianMPICH, debianOpenMPI}, func(t *testing.T, i *installation) {
		for _, mode := range []string{"-i", "-i -a", "-i -S"} { // also with receives posted early, and with synchronous sends
			i.agrees(t, 2, func(start launch, dir string) string {
				output := start(dir, append([]string{i.root + programs[i], "-n", "5", "-u", "2000000"}, strings.Fields(mode)...)...)
				if strings.Contains(output, "failed") {
					t.Errorf("%s:\n%s", mode, output)
				}
				return fmt.Sprint(strings.Count(grep(t, "Integrity check passed", output), "passed"))
			})
		}
	})
}

// agreesAtEachSize compares all that a command prints.
func (i *installation) agreesAtEachSize(t *testing.T, command ...string) {
	atEachSize(t, func(t *testing.T, ranks int) {
		i.agrees(t, ranks, func(start launch, dir string) string { return start(dir, command...) })
	})
}

func TestHypre(t *testing.T) {
	each(t, []*installation{condaMPICH, condaOpenMPI}, func(t *testing.T, i *installation) {
		i.agreesAtEachSize(t, i.compile(t, "cc", "multigrid.c", "-lHYPRE"))
	})
}

func TestBoost(t *testing.T) {
	each(t, []*installation{debianOpenMPI}, func(t *testing.T, i *installation) {
		i.agreesAtEachSize(t, i.compile(t, "c++", "boost.cc", "-lboost_mpi", "-lboost_serialization"))
	})
}

func TestCxxBindings(t *testing.T) {
	each(t, []*installation{condaMPICH, debianMPICH, debianOpenMPI}, func(t *testing.T, i *installation) {
		var library []string
		if i == condaMPICH {
			library = append(library, "-lmpicxx")
		}
		program := i.compile(t, "c++", "bindings.cc", library...)
		atEachSize(t, func(t *testing.T, ranks int) {
			i.agrees(t, ranks, func(start launch, dir string) string { return grep(t, "^[a-z]", start(dir, program)) })
		})
	})
}

func TestOtherProgramsAreNotDisturbed(t *testing.T) {
	each(t, []*installation{debianOpenMPI}, func(t *testing.T, i *installation) {
		narrow, start := t.TempDir()+"/narrow", i.onNavette(t, 1)
		run(t, testdata, "cc", "-m32", "-nostdlib", "narrow.c", "-o", narrow, i.root+"/../lib32/libc.so.6",
			"-Wl,-rpath,"+i.root+"/../lib32,--dynamic-linker="+i.root+"/../lib32/ld-linux.so.2")
		for _, command := range [][]string{{narrow}, {"-x", "LD_PRELOAD=libjemalloc.so.2", "echo", "quiet"}} {
			if output := start(testdata, command...); output != "quiet\n" {
				t.Errorf("%q: %s", command, output)
			}
		}
	})
	each(t, []*installation{condaOpenMPI}, func(t *testing.T, i *installation) {
		grep(t, `^Open MPI v\d`, i.onNavette(t, 1)(testdata, i.root+"/bin/ompi_info", "--version"))
	})
}
