package coll

import (
	"fmt"
	"runtime"
	"testing"

	"github.com/navette-mpi/navette/mpi"
)

// Each pair of ranks swaps a block of its own length, so that rounds end at other places on each rank.
func TestAlltoallInPlaceStagesOneLargeBlockAtATime(t *testing.T) {
	const ranks, longest = 6, 1 << 17 // elements: a mebibyte
	equal := func(_, _ int) int { return longest }
	unequal := func(a, b int) int { return longest >> (a * b % 3) * min((a+b)%4, 1) }
	for name, form := range map[string]struct {
		length func(a, b int) int
		call   func(c *mpi.Comm, p mpi.Parts[int64]) error
	}{
		"Alltoall":  {equal, func(c *mpi.Comm, p mpi.Parts[int64]) error { return c.Alltoall(p.Data, p.Data) }},
		"Alltoallv": {unequal, func(c *mpi.Comm, p mpi.Parts[int64]) error { return c.Alltoallv(p, p) }},
		"Alltoallw": {unequal, func(c *mpi.Comm, p mpi.Parts[int64]) error {
			var types []mpi.Datatype[int64]
			at := 0
			for _, count := range p.Counts {
				types, at = append(types, mpi.Indexed[int64]([]int{count}, []int{at})), at+count
			}
			return c.Alltoallw(p.Data, p.Data, types, types)
		}},
	} {
		for _, algorithm := range []string{"direct", "pairwise"} {
			parts := make([]mpi.Parts[int64], ranks)
			for r := range parts {
				for peer := range ranks {
					parts[r].Counts = append(parts[r].Counts, form.length(r, peer))
					for i := range form.length(r, peer) {
						parts[r].Data = append(parts[r].Data, int64(i*100+r*10+peer))
					}
				}
			}
			liveHeap() // empties the pools
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			forcing := map[string]string{"alltoall-algorithm": algorithm, "alltoallv-algorithm": algorithm}
			setup{blocks: oneProcess(ranks), settings: forcing}.run(t, func(c *mpi.Comm) error {
				own := parts[c.Rank()]
				err := form.call(c, own)
				for peer := 0; peer < ranks && err == nil; peer++ {
					for i, got := range own.Block(peer) {
						if got != int64(i*100+peer*10+c.Rank()) {
							return fmt.Errorf("%s: element %d from rank %d is %d", name, i, peer, got)
						}
					}
				}
				return err
			})
			runtime.ReadMemStats(&after)
			if perRank := (after.TotalAlloc - before.TotalAlloc) / ranks; perRank > 8*longest*5/4 {
				t.Errorf("%s, %s: a rank allocates %d bytes for blocks of at most %d", name, algorithm, perRank, 8*longest)
			}
		}
	}
}
