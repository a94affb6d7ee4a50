package reduce

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/navette-mpi/navette/internal/data/reduce/softnum"
)

func TestX87MatchesTheGoLoops(t *testing.T) {
	const count = 5000
	random := rand.New(rand.NewPCG(9, 10))
	draw := func() (numbers [][2]uint64) {
		for range count {
			numbers = append(numbers, [2]uint64{1<<63 | random.Uint64(), random.Uint64N(2)<<15 | (16350 + random.Uint64N(70))})
		}
		return numbers
	}
	left, right, loops := draw(), draw(), wideLoops(softnum.Extended, 16)
	for _, o := range []operation{sum, prod} {
		got, want := make([][2]uint64, count), make([][2]uint64, count)
		withX87(loops)[o](pointer(got), pointer(left), pointer(right), count-1)
		loops[o](pointer(want), pointer(left), pointer(right), count-1)
		if !slices.Equal(got, want) {
			t.Errorf("operation %d differs", o)
		}
	}
}
