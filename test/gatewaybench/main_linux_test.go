package gatewaybench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/navette-mpi/navette/mpi"
	"github.com/navette-mpi/navette/test/testbed"
)

// The test binary is also the MPI program, when this is its first argument.
const asRank = "rank"

var navette string

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == asRank {
		mpi.Main(func(world *mpi.Comm) error { return play(world, os.Args[2], os.Args[3:]) })
		return
	}
	dir, err := os.MkdirTemp("", "gatewaybench")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	navette = filepath.Join(dir, "navette")
	m.Run()
}

var build = sync.OnceValue(func() error {
	cmd := exec.Command("go", "build", "-o", navette, "github.com/navette-mpi/navette/cmd/navette")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	return nil
})

const twoSites = `
[[site]]
name = "a"
hosts = ["localhost:1"]
[[site]]
name = "b"
hosts = ["localhost:1"]
`

// sitesFlags writes a site file, and returns the flags that name it.
func sitesFlags(b *testing.B, text string) []string {
	return []string{"--sites", testbed.WriteFile(b, b.TempDir(), "sites.toml", text)}
}

// command returns navette run for one of the parts that play knows.
func command(b *testing.B, flags []string, part string, numbers ...int64) *exec.Cmd {
	self, err := os.Executable()
	if err == nil {
		err = build()
	}
	if err != nil {
		b.Fatal(err)
	}
	cmd := exec.Command(navette, append(append([]string{"run"}, flags...), self, asRank, part)...)
	for _, number := range numbers {
		cmd.Args = append(cmd.Args, strconv.FormatInt(number, 10))
	}
	return cmd
}

// figures waits for a job, and returns the numbers that it has printed.
func figures(b *testing.B, job *testbed.Process) (numbers []float64) {
	output := job.Succeed()
	_, line, _ := strings.Cut(output, figuresMark)
	line, _, _ = strings.Cut(line, "\n")
	for word := range strings.FieldsSeq(line) {
		number, err := strconv.ParseFloat(word, 64)
		if err != nil {
			b.Fatal(err)
		}
		numbers = append(numbers, number)
	}
	if len(numbers) == 0 {
		b.Fatalf("no figures in %q", output)
	}
	return numbers
}
