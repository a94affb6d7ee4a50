// Samplesort sorts keys that are spread over the ranks.
//
//	navette run -n 4 ./examples/samplesort -keys 1000000
//
// The ranks agree on splitters from regular samples of their keys, and send each
// key to the rank whose range it falls in. Nobody works out a count or an offset
// for receiving: the Parts calls do.
package main

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/navette-mpi/navette/mpi"
)

func main() {
	count := flag.Uint("keys", 1_000_000, "random keys per rank")
	flag.Parse()
	mpi.Main(func(world *mpi.Comm) error {
		random := rand.New(rand.NewPCG(1, uint64(world.Rank())))
		keys := make([]float64, *count)
		for i := range keys {
			keys[i] = random.NormFloat64()
		}
		keys, err := sampleSort(world, keys)
		if err != nil {
			return err
		}
		first, err := world.ExscanOne(len(keys), mpi.Sum)
		if err == nil && len(keys) > 0 {
			fmt.Printf("rank %d holds places %d to %d: %.4f to %.4f\n", world.Rank(), first, first+len(keys)-1, keys[0], keys[len(keys)-1])
		}
		return err
	})
}

// sampleSort returns this rank's stretch of the sorted keys; rank 0 has the
// least. Equal keys end on one rank.
func sampleSort(world *mpi.Comm, keys []float64) ([]float64, error) {
	slices.Sort(keys)
	samples, err := world.AllgatherParts(evenlySpaced(keys, 4*world.Size()))
	if err != nil {
		return nil, err
	}
	slices.Sort(samples.Data)

	counts, rest := make([]int, world.Size()), keys
	for rank, splitter := range evenlySpaced(samples.Data, world.Size()-1) {
		counts[rank], _ = slices.BinarySearch(rest, splitter)
		rest = rest[counts[rank]:]
	}
	counts[world.Size()-1] = len(rest)

	mine, err := world.AlltoallParts(mpi.Parts[float64]{Data: keys, Counts: counts})
	slices.Sort(mine.Data)
	return mine.Data, err
}

// evenlySpaced returns the n keys that cut sorted into equal pieces, or none if it is empty.
func evenlySpaced(sorted []float64, n int) (picked []float64) {
	for i := 1; i <= n && len(sorted) > 0; i++ {
		picked = append(picked, sorted[i*len(sorted)/(n+1)])
	}
	return picked
}
