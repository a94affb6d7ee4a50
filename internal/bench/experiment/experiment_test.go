package experiment

import (
	"strings"
	"testing"
	"time"

	"github.com/navette-mpi/navette/mpi"
	"github.com/navette-mpi/navette/mpi/mpitest"
)

func TestEveryExperimentRunsOnGoroutineRanks(t *testing.T) {
	mpitest.Run(t, 5, func(t testing.TB, world *mpi.Comm) error {
		for _, e := range All {
			result, err := e.Run(world, Options{Samples: 1, Sizes: []int{100}})
			if err != nil {
				return err
			}
			if world.Rank() == 0 && (len(result.Series) == 0 || len(result.Series[0].Points) == 0) {
				t.Errorf("%s has found nothing: %+v", e.Name, result)
			}
		}
		return nil
	}, mpitest.TimeLimit(5*time.Minute), mpitest.Unchecked())
}

func TestAWrongByteIsNoticed(t *testing.T) {
	s := subset{}.plain(make([]byte, 100))
	s.send = func([]byte, int) error { return nil }
	s.recv = func(buffer []byte, _ int) error {
		copy(buffer[1:], s.want[1:])
		return nil
	}
	if err := s.ping(1, true); err == nil || !strings.Contains(err.Error(), "arrived wrong") {
		t.Errorf("got %v", err)
	}
}
