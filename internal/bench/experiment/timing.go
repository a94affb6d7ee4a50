package experiment

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/navette-mpi/navette/mpi"
)

func modelled(c *mpi.Comm) bool {
	path, _ := c.Path(c.Rank()) // the caller is a rank of c
	return path == "model"
}

// effort picks a count for a real machine or a modelled one.
func effort(c *mpi.Comm, real, model int) int {
	if modelled(c) {
		return model
	}
	return real
}

// modelledRounds make a modelled sample: the second follows the first as in a long run.
const modelledRounds = 2

// A trial is one rank's part in a round of work. If told to check, it clears
// its buffers first and compares what they receive.
type trial func(check bool) error

// sample returns, for each sample, the seconds that a round takes this rank. All
// ranks of c call it. Real rounds are checked before and after those that are
// timed, and modelled ones always, since that takes no modelled time.
func sample(c *mpi.Comm, o Options, round trial) (seconds []float64, err error) {
	rounds := modelledRounds
	if !modelled(c) {
		if rounds, err = calibrate(c, round); err != nil {
			return nil, err
		}
	}
	seconds = make([]float64, o.Samples)
	for i := range seconds {
		if seconds[i], err = timed(c, rounds, round); err != nil {
			return nil, err
		}
		c.Charge(time.Second) // so that what follows stays out of the way of ranks that are still timed
		if o.Sampled != nil {
			o.Sampled()
		}
	}
	if !modelled(c) {
		err = round(true)
	}
	return seconds, err
}

func timed(c *mpi.Comm, rounds int, round trial) (secondsPerRound float64, err error) {
	check := modelled(c)
	err = startTogether(c)
	start := c.Wtime()
	for i := 0; i < rounds && err == nil; i++ {
		err = round(check)
	}
	return (c.Wtime() - start) / float64(rounds), err
}

// sampleSeconds is how long a real sample should last, be a round a microsecond or a trip between sites.
const sampleSeconds = 0.004

// calibrate warms up, and returns how many rounds make a sample.
func calibrate(c *mpi.Comm, round trial) (rounds int, err error) {
	const most = 1 << 16
	if err := round(true); err != nil {
		return 0, err
	}
	rounds, quickest := 1, math.Inf(1)
	for longEnough := 0; longEnough < 3 && rounds < most; { // one long batch may be a stall
		seconds, err := timed(c, rounds, round)
		if err == nil {
			seconds, err = c.AllreduceOne(seconds, mpi.Max)
		}
		if err != nil {
			return 0, err
		}
		quickest, longEnough = min(quickest, seconds), longEnough+1
		if seconds*float64(rounds) < sampleSeconds/4 {
			rounds, longEnough = 4*rounds, 0
		}
	}
	return int(min(sampleSeconds/quickest+1, most)), nil
}

// startTogether is a barrier, which modelled ranks also leave at the same instant.
func startTogether(c *mpi.Comm) error {
	const margin = 0.01 // seconds: longer than a reduction and a broadcast
	latest := []float64{c.Wtime()}
	if !modelled(c) {
		return c.Allreduce(latest, latest, mpi.Max)
	}
	// Two trees are the fewest messages to simulate.
	err := cmp.Or(c.Reduce(latest, latest, mpi.Max, 0), c.Bcast(latest, 0))
	c.Charge(time.Duration((latest[0] + margin - c.Wtime()) * float64(time.Second)))
	return err
}

// slowest gives rank 0 the sample of the rank that takes longest.
func slowest(c *mpi.Comm, o Options, round trial) ([]float64, error) {
	seconds, err := sample(c, o, round)
	if err != nil {
		return nil, err
	}
	return seconds, c.Reduce(seconds, seconds, mpi.Max, 0)
}

// idle is the trial of a rank that has no part.
func idle(bool) error { return nil }

// offsets is a prime, so that ranks at regular distances send different data.
const offsets = 65521

var noise = sync.OnceValue(func() []byte {
	data := make([]byte, maxSize+offsets)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data) // never fails
	return data
})

// payload returns the data that a seed stands for. It is shared, and must not be written.
func payload(seed, size int) []byte { return noise()[seed%offsets:][:size] }

func verify(got []byte, seed, from int) error { return compare(got, payload(seed, len(got)), from) }

func compare(got, want []byte, from int) error {
	if !bytes.Equal(got, want) {
		return fmt.Errorf("%d bytes from rank %d have arrived wrong", len(got), from)
	}
	return nil
}
