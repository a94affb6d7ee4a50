package experiment

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/navette-mpi/navette/mpi"
)

func modelled(c *mpi.Comm) bool {
	path, _ := c.Path(c.Rank()) // the caller is a rank of c
	return path == "model"
}

// effort picks a count of repetitions. A model has no noise to average out.
func effort(c *mpi.Comm, real, model int) int {
	if modelled(c) {
		return model
	}
	return real
}

// repeats returns how many rounds of so many bytes make a sample.
func repeats(c *mpi.Comm, bytes int) int {
	return effort(c, min(max((16<<20)/max(bytes, 1), 2), 500), 2)
}

// A trial is one rank's part in a round of work. If told to check, it clears
// its buffers first and compares what they receive.
type trial func(check bool) error

// sample returns, for each sample, the seconds that a round takes this rank. All
// ranks of c call it. Real rounds are checked before and after those that are
// timed, and modelled ones always, since that takes no modelled time.
func sample(c *mpi.Comm, o Options, rounds int, round trial) ([]float64, error) {
	virtual := modelled(c)
	untimed := func() error {
		if virtual {
			return nil
		}
		return round(true)
	}
	if err := untimed(); err != nil {
		return nil, err
	}
	seconds := make([]float64, o.Samples)
	for i := range seconds {
		if err := startTogether(c); err != nil {
			return nil, err
		}
		start := c.Wtime()
		for range rounds {
			if err := round(virtual); err != nil {
				return nil, err
			}
		}
		seconds[i] = (c.Wtime() - start) / float64(rounds)
		c.Charge(time.Second) // so that what follows stays out of the way of ranks that are still timed
	}
	return seconds, untimed()
}

// startTogether is a barrier, which modelled ranks also leave at the same instant.
func startTogether(c *mpi.Comm) error {
	const margin = 0.01 // seconds: longer than an allreduce
	latest := []float64{c.Wtime()}
	err := c.Allreduce(latest, latest, mpi.Max)
	c.Charge(time.Duration((latest[0] + margin - c.Wtime()) * float64(time.Second)))
	return err
}

// slowest is sample for the rank that takes longest.
func slowest(c *mpi.Comm, o Options, rounds int, round trial) ([]float64, error) {
	seconds, err := sample(c, o, rounds, round)
	if err != nil {
		return nil, err
	}
	return seconds, c.Allreduce(seconds, seconds, mpi.Max)
}

// offsets is a prime, so that ranks at regular distances send different data.
const offsets = 65521

var noise = sync.OnceValue(func() []byte {
	data := make([]byte, MaxSize+offsets)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data) // never fails
	return data
})

// payload returns the data that a seed stands for. It is shared, and must not be written.
func payload(seed, size int) []byte { return noise()[seed%offsets:][:size] }

func verify(got []byte, seed, from int) error {
	if !bytes.Equal(got, payload(seed, len(got))) {
		return fmt.Errorf("%d bytes from rank %d have arrived wrong", len(got), from)
	}
	return nil
}
