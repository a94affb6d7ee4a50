package metamorphic

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/navette-mpi/navette/internal/base/settings"
	"github.com/navette-mpi/navette/internal/boot/job"
	"github.com/navette-mpi/navette/mpi"
	"github.com/navette-mpi/navette/mpi/mpitest"
)

var (
	programs  = flag.Uint64("programs", 2, "number of random programs to run")
	firstSeed = flag.Uint64("seed", 1, "seed of the first program")
)

// A variant is a way to run a program, which must not change its results.
type variant struct {
	settings        map[string]string
	ranksPerProcess int
	delays          bool
	sites           int
}

// choices returns the values to try for each setting that the ranks may read.
// Switches and choices come from the table, so that new ones are covered.
func choices(entry settings.Entry) []string {
	switch {
	case entry.Name == settings.Transport.Name && runtime.GOOS != "linux":
		return []string{"auto", "tcp"}
	case entry.Name == settings.Transport.Name && !job.HasLibfabric:
		return []string{"auto", "shm", "tcp"}
	case entry.Kind == "bool":
		return []string{"true", "false"}
	case strings.Contains(entry.Kind, "|"):
		return strings.Split(entry.Kind, "|")
	}
	return map[string][]string{
		settings.EagerLimit.Name: {entry.Default, "0", "100", "1MiB"},
		settings.EagerPool.Name:  {entry.Default, "0", "20KiB"},
		settings.Spin.Name:       {"0s", "20us"},
		settings.VCIs.Name:       {"0", "1", "3"},
	}[entry.Name]
}

// variants has every value of every setting at least once, combined at random.
func variants(p program) []variant {
	random := rand.New(rand.NewPCG(p.seed, 1))
	all := make([]variant, 9)
	for i := range all {
		all[i] = variant{map[string]string{}, []int{1, 1, 2, 3, p.ranks}[random.IntN(5)], random.IntN(3) == 0, []int{1, 2, 1, 3}[i%4]}
	}
	for _, entry := range settings.All() {
		if values := choices(entry); len(values) > 0 {
			for i, v := range random.Perm(len(all)) {
				all[v].settings[entry.Name] = values[i%len(values)]
			}
		}
	}
	for _, v := range all {
		if v.settings[settings.Transport.Name] == "ofi" { // which refuses to encrypt
			delete(v.settings, settings.Encrypt.Name)
		}
	}
	return all
}

// outcomes returns each rank's.
func (v variant) outcomes(t *testing.T, p program) [][]outcome {
	options := []mpitest.Option{mpitest.RanksPerProcess(v.ranksPerProcess), mpitest.Sites(v.sites), mpitest.Unchecked()}
	for name, value := range v.settings {
		options = append(options, mpitest.Setting(name, value))
	}
	if v.delays {
		options = append(options, mpitest.Delays(p.seed))
	}
	byRank := make([][]outcome, p.ranks)
	mpitest.Run(t, p.ranks, func(_ testing.TB, world *mpi.Comm) (err error) {
		byRank[world.Rank()], err = p.run(world)
		return err
	}, options...)
	if t.Failed() {
		t.Fatalf("under %+v", v)
	}
	return byRank
}

func (v variant) mustGive(t *testing.T, p program, want [][]outcome) {
	got := v.outcomes(t, p)
	for step := range p.steps {
		for rank := range p.ranks {
			if got[rank][step] != want[rank][step] {
				t.Fatalf("step %d, %s: rank %d has another result under %+v", step, want[rank][step].step, rank, v)
			}
		}
	}
}

func TestResultsDependOnlyOnTheProgram(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+*programs; seed++ {
		p := program{seed: seed, ranks: 1 + int((seed-1)*4%17), steps: 60}
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			want := variant{ranksPerProcess: p.ranks}.outcomes(t, p)
			for _, v := range variants(p) {
				v.mustGive(t, p, want)
			}
		})
	}
}

func TestOutcomesReflectTheData(t *testing.T) {
	outcomes := variant{ranksPerProcess: 3}.outcomes(t, program{seed: 1, ranks: 3, steps: 60})[0]
	var checksums []uint32
	for _, o := range outcomes {
		checksums = append(checksums, o.checksum)
	}
	slices.Sort(checksums)
	if distinct := len(slices.Compact(checksums)); distinct < len(outcomes)/2 {
		t.Errorf("only %d distinct results in %d steps", distinct, len(outcomes))
	}
}
