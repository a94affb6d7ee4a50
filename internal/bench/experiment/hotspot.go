package experiment

import (
	"cmp"
	"fmt"

	"github.com/navette-mpi/navette/mpi"
)

// hotSpot has rank 0 send to each of the first ranks and wait for all their
// answers. The latency is half of that round.
func hotSpot(world *mpi.Comm, o Options) (all []Series, err error) {
	for _, size := range o.sizes(8) {
		if err := afford(size*effort(world, 1, 2), world.Size()); err != nil {
			return nil, err
		}
		series := timesBy(ranksAxis, fmt.Sprintf("latency at %d bytes", size))
		for _, ranks := range growing(2, 4, world.Size()) {
			err := amongFirst(world, ranks, func(c *mpi.Comm) error {
				seconds, err := sample(c, o, hotSpotRound(c, size))
				if err == nil {
					series.Add(ranks, seconds, halfInMicroseconds)
				}
				return err
			})
			if err != nil {
				return nil, err
			}
		}
		all = append(all, series)
	}
	return all, nil
}

func hotSpotRound(world *mpi.Comm, size int) trial {
	ranks := world.Size()
	if world.Rank() > 0 {
		buffer := make([]byte, size)
		return func(bool) error {
			if _, err := world.Recv(buffer, 0, dataTag); err != nil {
				return err
			}
			return world.Send(buffer, 0, dataTag)
		}
	}
	answers, requests := make([]byte, ranks*size), []mpi.Request(nil)
	return func(check bool) error {
		if check {
			clear(answers)
		}
		requests = requests[:0]
		for rank := 1; rank < ranks; rank++ {
			requests = append(requests, world.Irecv(answers[rank*size:][:size], rank, dataTag), world.Isend(payload(rank, size), rank, dataTag))
		}
		err := mpi.Waitall(requests...)
		for rank := 1; check && rank < ranks; rank++ {
			err = cmp.Or(err, verify(answers[rank*size:][:size], rank, rank))
		}
		return err
	}
}
