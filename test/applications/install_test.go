//go:build applications

package applications

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// An installation is a tree of programs, with the MPI that they were built for.
type installation struct {
	name    string
	root    string
	fill    func(t testing.TB)
	env     []string
	mpiexec []string // its own, kept to this host
	link    []string // what the compiler needs for its MPI
}

var ownEnvironment = []string{"UCX_TLS=self,sm", "UCX_NET_DEVICES=lo"}

func hydra(path string) []string { return []string{path, "-iface", "lo"} }

func openMPI(path, flags string) []string {
	return append([]string{path}, strings.Fields("--allow-run-as-root --oversubscribe --mca pml ob1 --mca osc ^ucx "+flags)...)
}

func conda(name, mpi string, packages ...string) *installation {
	root := filepath.Join(cache, name)
	i := &installation{name: "conda-" + mpi, root: root, mpiexec: hydra(root + "/bin/mpiexec")}
	if mpi == "openmpi" {
		i.mpiexec = openMPI(root+"/bin/mpiexec", "--mca btl self,sm --prtemca if_include lo")
	}
	i.link = []string{"-I" + root + "/include", "-L" + root + "/lib", "-Wl,-rpath," + root + "/lib", "-lmpi"}
	i.fill = func(t testing.TB) {
		run(t, cache, slices.Concat([]string{"micromamba", "create", "-qy", "-p", root, "-c", "conda-forge", "--override-channels", mpi}, packages)...)
	}
	return i
}

func condaLibraries(mpi string) *installation {
	return conda(mpi, mpi, "python=3.12", "mpi4py", "petsc4py", "h5py=*=*"+mpi+"*", "hypre=*=*"+mpi+"*", "pytest", "pytest-mpi")
}

const debianPackages = `openmpi-bin libopenmpi-dev mpich libmpich-dev hpcc netpipe-openmpi netpipe-mpich2 lammps lammps-examples
	python3-mpi4py python3-numpy libboost-mpi-dev scalapack-mpi-test mumps-test libjemalloc2`

// unpackDebian takes the packages, and those that they need and this machine lacks.
func unpackDebian(t testing.TB) {
	packages := append(strings.Fields(debianPackages), "libopenmpi3", "libpmix2", "libmpich12", "libc6-i386")
	plan := run(t, cache, append([]string{"apt-get", "--simulate", "--no-install-recommends", "install"}, strings.Fields(debianPackages)...)...)
	for _, found := range regexp.MustCompile(`(?m)^Inst (\S+)`).FindAllStringSubmatch(plan, -1) {
		packages = append(packages, found[1])
	}
	downloads := t.TempDir()
	run(t, downloads, append([]string{"apt-get", "download", "-qq"}, packages...)...)
	run(t, downloads, "find", ".", "-name", "*.deb", "-exec", "dpkg", "-x", "{}", cache+"/debian", ";")
}

func debian(mpi string) *installation {
	i := &installation{name: "debian-" + mpi, root: cache + "/debian/usr", fill: unpackDebian}
	lib := i.root + "/lib/x86_64-linux-gnu"
	i.env = []string{"LD_LIBRARY_PATH=" + lib + ":" + lib + "/blas:" + lib + "/lapack", "PYTHONPATH=" + i.root + "/lib/python3/dist-packages"}
	i.link = []string{"-I" + i.root + "/include", "-L" + lib, "-Wl,-rpath-link," + lib}
	if mpi == "mpich" {
		i.mpiexec = hydra(i.root + "/bin/mpiexec.hydra")
		i.link = append(i.link, "-I"+i.root+"/include/x86_64-linux-gnu/mpich", "-lmpichcxx", "-lmpich")
		return i
	}
	moved := []string{"OPAL_PREFIX=" + i.root, "OPAL_SYSCONFDIR=" + i.root + "/../etc/openmpi", "OPAL_LIBDIR=" + lib + "/openmpi/lib",
		"OPAL_PKGLIBDIR=" + lib + "/openmpi/lib/openmpi3", "PMIX_MCA_mca_base_component_path=" + lib + "/pmix2/lib/pmix", "OMPI_MCA_plm=isolated"}
	i.mpiexec = append(moved, openMPI(i.root+"/bin/orterun", "--mca btl self,vader --mca oob_tcp_if_include lo")...)
	i.link = append(i.link, "-I"+lib+"/openmpi/include", "-l:libmpi_cxx.so.40", "-l:libmpi.so.40")
	return i
}

var (
	condaMPICH    = condaLibraries("mpich")
	condaOpenMPI  = condaLibraries("openmpi")
	condaLAMMPS   = conda("lammps-openmpi", "openmpi", "lammps=*=cpu*openmpi*")
	debianMPICH   = debian("mpich")
	debianOpenMPI = debian("openmpi")
)

func (i *installation) need(t testing.TB) {
	t.Helper()
	mark := filepath.Join(i.root, "complete")
	if _, err := os.Stat(mark); err != nil {
		i.fill(t)
		check(t, os.WriteFile(mark, nil, 0o666))
	}
}

func (i *installation) python() string {
	if i == debianOpenMPI {
		return "/usr/bin/python3"
	}
	return i.root + "/bin/python"
}

// mpi4pyTests returns a directory with the tests of the installed release, which no package holds.
func (i *installation) mpi4pyTests(t *testing.T) string {
	clone, dir := cache+"/mpi4py.git", t.TempDir()
	if _, err := os.Stat(clone); err != nil {
		run(t, cache, "git", "clone", "--quiet", "--bare", "https://github.com/mpi4py/mpi4py", clone)
	}
	release := run(t, dir, slices.Concat(i.env, []string{i.python(), "-c", "import mpi4py; print(mpi4py.__version__, end='')"})...)
	run(t, dir, "git", "--git-dir", clone, "archive", "--output", "tests.tar", release, "test")
	run(t, dir, "tar", "-xf", "tests.tar")
	return dir + "/test"
}
