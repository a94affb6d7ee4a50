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
		series := Series{Label: fmt.Sprintf("latency at %d bytes", size), Axis: "ranks", Unit: Microseconds}
		for ranks := 2; ; ranks = min(4*ranks, world.Size()) {
			seconds, err := sample(world, o, effort(world, max(512/ranks, 2), 1), hotSpotRound(world, ranks, size))
			if err != nil {
				return nil, err
			}
			if series.add(ranks, seconds, func(round float64) float64 { return microseconds(round) / 2 }); ranks == world.Size() {
				break
			}
		}
		all = append(all, series)
	}
	return all, nil
}

func hotSpotRound(world *mpi.Comm, ranks, size int) trial {
	if world.Rank() >= ranks {
		return func(bool) error { return nil }
	}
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
