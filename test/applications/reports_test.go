//go:build applications

package applications

import (
	"os"
	"slices"
	"strings"
	"testing"
)

func TestAStuckProgramIsExplained(t *testing.T) {
	each(t, []*installation{condaLAMMPS, debianOpenMPI}, func(t *testing.T, i *installation) {
		// One rank is given another input, and so makes other calls.
		dir, lmp := t.TempDir(), i.root+"/bin/lmp"
		output, err := attempt(t, dir, slices.Concat(i.env, []string{navette, "run", "-n", "1", lmp, "-in", testdata + "/in.melt", "-partition", "2x1",
			":", "-n", "1", lmp, "-in", testdata + "/in.melt"})...)
		if err == nil {
			t.Errorf("the job has succeeded:\n%s", output)
		}
		grep(t, "^navette: deadlock", output)
		grep(t, `rank 0 waits in MPI_Comm_split at LAMMPS_NS::LAMMPS::LAMMPS\b`, output)
	})
}

func TestASlowProgramIsExplained(t *testing.T) {
	each(t, []*installation{condaLAMMPS, debianOpenMPI}, func(t *testing.T, i *installation) {
		// Rank 1 gets nine tenths of the atoms.
		dir, input := t.TempDir(), strings.Replace(read(t, testdata+"/in.melt"), "\nrun ", "\nbalance 0 z 0.1\nrun ", 1)
		check(t, os.WriteFile(dir+"/in", []byte(input), 0o666))
		i.onNavette(t, 2)(dir, "--trace", "t", i.root+"/bin/lmp", "-in", "in")
		first, _, _ := strings.Cut(run(t, dir, navette, "trace", "report", "t"), "\n2. ")
		grep(t, `^1\. Rank.* 1\b.* late to MPI_\w+ at LAMMPS_NS::CommBrick::`, first)
		grep(t, `rank 0\b.* waited, most of all in MPI_\w+ at LAMMPS_NS::CommBrick::`, first)
	})
}
