//go:build ctests

package abitest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/navette-mpi/navette/capi/internal/table"
)

// With NAVETTE_TEST_CUDA set to the directory of a real libcuda.so.1, these tests use that driver.
var realDriver = os.Getenv("NAVETTE_TEST_CUDA")

// standIn builds the stand-in for the driver, and returns its directory.
func standIn(t *testing.T, flags ...string) string {
	t.Helper()
	dir := t.TempDir()
	run(t, append([]string{"cc", "-O1", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC", "-pthread", "-Wl,-soname,libcuda.so.1",
		"testdata/cuda/stand_in.c", "-o", dir + "/libcuda.so.1"}, flags...)...)
	return dir
}

// useDriver lets the test's programs find the driver, and returns its directory.
func useDriver(t *testing.T) string {
	dir := realDriver
	if dir == "" {
		dir = standIn(t)
	}
	t.Setenv("LD_LIBRARY_PATH", dir)
	return dir
}

func wantIn(t *testing.T, output string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(output, part) {
			t.Errorf("no %q in:\n%s", part, output)
		}
	}
}

func TestDeviceBuffersGetWhatHostBuffersGet(t *testing.T) {
	const source = "testdata/cuda/results.c"
	useDriver(t)
	file, standard := filepath.Join(t.TempDir(), "file"), buildStandard(t, source)
	t.Run("all ABIs in one job", func(t *testing.T) {
		command := []string{"-n", "2", standard, file}
		for _, facts := range peers {
			command = append(command, ":", "-n", "1", buildFromFacts(t, facts, source), file)
		}
		wantIn(t, launch(t, command...), "files")
	})
	t.Run("over TCP", func(t *testing.T) {
		wantIn(t, launch(t, "--device-ipc=false", "--transport", "tcp", "-n", "4", standard, file), "files")
	})
}

func TestADatatypeMixesHostAndDeviceMemoryWhereverTheyLie(t *testing.T) {
	t.Setenv("LD_LIBRARY_PATH", standIn(t)) // a real driver cannot be told where to allocate
	program, file := buildStandard(t, "testdata/cuda/mixed.c"), filepath.Join(t.TempDir(), "file")
	for _, flags := range []string{"", "--shared-collectives=false --transport tcp"} {
		wantIn(t, launch(t, append(strings.Fields(flags), "-n", "4", program, file)...), "ok")
	}
}

func TestDeviceMessagesTakeFewCopies(t *testing.T) {
	useDriver(t)
	program := buildStandard(t, "testdata/cuda/copies.c")
	for flags, route := range map[string]string{"": "direct", "--device-ipc=false": "staged", "--device-ipc=false --transport tcp": "staged"} {
		t.Run(flags, func(t *testing.T) {
			wantIn(t, launch(t, append(strings.Fields(flags), "-n", "2", program, route)...), "threads_need_no_context")
		})
	}
	for _, function := range []string{"cuIpcGetMemHandle", "cuIpcOpenMemHandle_v2"} {
		t.Run("without "+function, func(t *testing.T) {
			t.Setenv("LD_LIBRARY_PATH", standIn(t))
			t.Setenv("STAND_IN_FAILS", function)
			wantIn(t, launch(t, "-n", "2", program, "staged"), "threads_need_no_context")
		})
	}
}

func TestQueriesSayWhetherDeviceBuffersWork(t *testing.T) {
	const source, plain = "testdata/cuda/queries.c", "mpi,system"
	answers := func(world, loaded, support, session string) string {
		return strings.NewReplacer("W", world, "L", loaded, "C", support, "S", session).Replace(
			"environment W\ncomm W\nwindow W\nloaded L\nsupport C C 0 0 0\nsession S\ncomm S\nwindow S\n")
	}
	want := func(t *testing.T, answers string, command ...string) {
		t.Helper()
		if got := launch(t, append([]string{"-n", "1"}, command...)...); got != answers {
			t.Errorf("%q printed:\n%s\nand not:\n%s", command, got, answers)
		}
	}
	driver, program := useDriver(t)+"/libcuda.so.1", buildStandard(t, source)
	unasked := answers(plain, "0", "1", plain+",cuda:managed")
	want(t, unasked, program)
	forPeers(t, func(t *testing.T, facts *table.Facts) { want(t, unasked, buildFromFacts(t, facts, source)) })
	want(t, answers(plain+",cuda:device", "1", "1", plain+",cuda:managed"), "--memory-alloc-kinds", "cuda:device,rocm", program)
	for _, variable := range []string{"NAVETTE_INFO_MPI_MEMORY_ALLOC_KINDS", "OMPI_MCA_mpi_memory_alloc_kinds"} {
		want(t, answers(plain+",cuda:host", "1", "1", plain+",cuda:managed"), "env", variable+"=cuda:host", program)
	}
	want(t, answers(plain+",cuda", "1", "1", plain+",cuda:managed"), "env", "LD_PRELOAD="+driver, program)

	old, broken := standIn(t), filepath.Dir(write(t, "libcuda.so.1", "no library"))
	want(t, answers(plain, "1", "0", plain), "--memory-alloc-kinds", "cuda", "env", "LD_LIBRARY_PATH="+old, "STAND_IN_VERSION=11080", program)
	want(t, answers(plain, "0", "0", plain), "--memory-alloc-kinds", "cuda", "env", "LD_LIBRARY_PATH="+broken, program)
}

func TestDeviceFailuresNameTheirCause(t *testing.T) {
	program, driver := buildStandard(t, "testdata/cuda/queries.c"), "LD_LIBRARY_PATH="+standIn(t)
	for _, c := range []struct{ setting, mistake, want string }{
		{driver, "touch", "SIGSEGV"},
		{driver, "overrun", "which no device allocation holds"},
		{driver, "overrun from MPI_BOTTOM", "which no device allocation holds"},
		{"STAND_IN_FAILS=cuMemcpyAsync", "none", "cuMemcpyAsync has failed with CUDA_ERROR_ILLEGAL_ADDRESS"},
		{"STAND_IN_FAILS=cuMemHostAlloc", "none", "cuMemHostAlloc has failed"},
		{"LD_LIBRARY_PATH=" + standIn(t, "-Wl,--version-script="+write(t, "hidden", "{ local: cuCtxGetId; };")), "none", "needs a driver for CUDA 12.0 or later"},
	} {
		output, err := exec.CommandContext(t.Context(), "env", driver, c.setting, prefix+"/bin/mpiexec", "-n", "1", program, c.mistake).CombinedOutput()
		if wantIn(t, string(output), c.want); err == nil {
			t.Errorf("%s, %s: the job has succeeded", c.setting, c.mistake)
		}
	}
}
