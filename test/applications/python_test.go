//go:build applications

package applications

import "testing"

func TestMpi4py(t *testing.T) {
	each(t, []*installation{condaMPICH, condaOpenMPI, debianOpenMPI}, func(t *testing.T, i *installation) {
		tests, script := i.mpi4pyTests(t), "main.py"
		if i == debianOpenMPI {
			script = "runtests.py" // until release 4
		}
		atEachSize(t, func(t *testing.T, ranks int) {
			output := i.onNavette(t, ranks)(tests, i.python(), script, "--no-builddir")
			t.Log(grep(t, `^Ran \d{4} tests|^OK`, output))
		})
	})
}

func TestPetsc4py(t *testing.T) {
	each(t, []*installation{condaMPICH, condaOpenMPI}, func(t *testing.T, i *installation) {
		i.agreesAtEachSize(t, i.python(), testdata+"/poisson.py")
	})
}

func TestH5py(t *testing.T) {
	each(t, []*installation{condaMPICH, condaOpenMPI}, func(t *testing.T, i *installation) {
		atEachSize(t, func(t *testing.T, ranks int) {
			i.agrees(t, ranks, func(start launch, dir string) string { return start(dir, i.python(), testdata+"/parallel_file.py") })
			output := i.onNavette(t, ranks)(t.TempDir(), i.python(), "-m", "pytest", "-q", "--color=no", "-p", "no:cacheprovider", "--only-mpi", "--pyargs", "h5py.tests.test_file")
			t.Log(grep(t, `\b[1-9]\d* passed`, output))
		})
	})
}
