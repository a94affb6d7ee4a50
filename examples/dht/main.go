// Command dht counts keys in a distributed hash table, with one-sided atomics.
//
//	navette run -n 4 ./examples/dht -keys 100000
package main

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/navette-mpi/navette/mpi"
)

func main() {
	keys := flag.Int("keys", 100000, "keys that each rank adds")
	flag.Parse()
	mpi.Main(func(world *mpi.Comm) error {
		if *keys < 1 {
			return fmt.Errorf("-keys is %d, and must be positive", *keys)
		}
		counts, err := newTable(world, 2**keys)
		if err != nil {
			return err
		}
		// A few keys are very common, as words are in a text.
		words := rand.NewZipf(rand.New(rand.NewPCG(1, uint64(world.Rank()))), 1.1, 1, 1<<40)
		distinct, began := []int{0}, time.Now()
		for range *keys {
			count, err := counts.add(1 + words.Uint64())
			if err != nil {
				return err
			}
			if count == 1 {
				distinct[0]++
			}
		}
		if err := world.Allreduce(distinct, distinct, mpi.Sum); err != nil {
			return err
		}
		if world.Rank() == 0 {
			commonest, err := counts.count(1)
			if err != nil {
				return err
			}
			fmt.Printf("%d keys added in %v: %d distinct, the commonest %d times\n",
				*keys*world.Size(), time.Since(began).Round(time.Millisecond), distinct[0], commonest)
		}
		return counts.close()
	})
}
