package metamorphic

import (
	"fmt"
	"hash/crc32"
	"math"
	"math/rand/v2"

	"github.com/navette-mpi/navette/mpi"
)

// A program is all that decides the results.
type program struct {
	seed         uint64
	ranks, steps int
}

// An outcome is what one step left on one rank.
type outcome struct {
	step     string
	checksum uint32
}

// A turn is one rank's view of one step.
type turn struct {
	*mpi.Comm
	tag         int
	shared, own *rand.Rand // all ranks of the communicator draw alike from shared
}

// A finisher completes a step and returns the buffer that it has written, packed.
type finisher func() ([]byte, error)

// run plays p on one rank. A step may stay in flight during later ones.
func (p program) run(world *mpi.Comm) ([]outcome, error) {
	outcomes := make([]outcome, p.steps)
	inFlight := map[int][]func() error{} // by the step after which they finish
	plan := rand.New(rand.NewPCG(p.seed, 0))
	comms := []*mpi.Comm{world}
	for step := range p.steps {
		t := turn{
			Comm: comms[plan.IntN(len(comms))], tag: step,
			shared: rand.New(rand.NewPCG(plan.Uint64(), 0)), own: rand.New(rand.NewPCG(plan.Uint64(), uint64(world.Rank()))),
		}
		if plan.IntN(16) == 0 {
			derived, err := t.Split(t.own.IntN(2), t.own.IntN(4))
			if err != nil {
				return nil, fmt.Errorf("step %d: %w", step, err)
			}
			t.Comm, comms = derived, append(comms, derived)
		}
		name, finish := elementTypes[plan.IntN(len(elementTypes))](t)
		due := min(step+plan.IntN(4), p.steps-1)
		inFlight[due] = append(inFlight[due], func() error {
			result, err := finish()
			if err != nil {
				return fmt.Errorf("step %d, %s: %w", step, name, err)
			}
			outcomes[step] = outcome{name, crc32.ChecksumIEEE(result)}
			return nil
		})
		for _, finish := range inFlight[step] {
			if err := finish(); err != nil {
				return nil, err
			}
		}
		delete(inFlight, step)
	}
	return outcomes, nil
}

// affine is x → Scale·x + Shift. Composition is associative but not commutative,
// and the padding keeps memory from having wire form.
type affine struct {
	Scale uint8
	Shift uint32
}

func compose(f, g affine) affine {
	return affine{f.Scale * g.Scale, (uint32(f.Scale)*g.Shift + f.Shift) % 256}
}

var elementTypes = []func(turn) (string, finisher){
	stepsOn(func(r *rand.Rand) int { return r.Int() | 1 }, mpi.Sum, mpi.Prod, mpi.Min, mpi.Bxor),
	stepsOn(func(r *rand.Rand) uint8 { return uint8(r.Uint32()) }, mpi.Sum, mpi.Max, mpi.Band, mpi.Bor),
	stepsOn(func(r *rand.Rand) [3]int32 { return [3]int32{r.Int32(), r.Int32(), r.Int32()} },
		mpi.NewCommutativeOp(func(a, b [3]int32) [3]int32 { return [3]int32{a[0] + b[0], a[1] ^ b[1], max(a[2], b[2])} }),
		mpi.NewOp(func(a, b [3]int32) [3]int32 { return [3]int32{a[0], b[1], a[2] + b[2]} })),
	stepsOn(func(r *rand.Rand) mpi.Located[int16] {
		return mpi.Located[int16]{Value: int16(r.IntN(4)), Index: r.Int()}
	},
		mpi.MinLoc, mpi.MaxLoc),
	stepsOn(func(r *rand.Rand) affine { return affine{uint8(r.Uint32()) | 1, r.Uint32N(256)} }, mpi.NewOp(compose)),
	stepsOn(func(r *rand.Rand) (sum mpi.ExactSum) {
		sum.Add(math.Ldexp(r.NormFloat64(), r.IntN(400)-200), r.NormFloat64())
		return sum
	}, mpi.Sum),
}
