// Train fits a small neural network by data-parallel gradient descent.
//
//	navette run -n 4 ./examples/train -steps 500
//
// Every rank has the whole model and a share of each batch. Each layer's gradient
// is a bucket with a persistent Allreduce, which starts as soon as that layer's
// backward pass ends and runs while the layers before it are computed.
package main

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/navette-mpi/navette/mpi"
)

const (
	batchSize    = 64
	learningRate = 0.05
)

func main() {
	steps := flag.Int("steps", 500, "batches to train on")
	flag.Parse()
	mpi.Main(func(world *mpi.Comm) error {
		model := newModel(2, 32, 32, 1)
		return train(world, model, *steps, func(step int, loss float32) {
			if world.Rank() == 0 && (step%100 == 0 || step == *steps-1) {
				fmt.Printf("step %4d: loss %.5f\n", step, loss)
			}
		})
	})
}

func train(world *mpi.Comm, model []*layer, steps int, report func(step int, loss float32)) error {
	buckets := make([]*mpi.Persistent, len(model))
	for i, l := range model {
		var err error
		if buckets[i], err = world.AllreduceInit(l.gradient, l.gradient, mpi.Sum); err != nil {
			return err
		}
	}
	for step := range steps {
		signals, targets := batch(step, world.Rank(), world.Size())
		for _, l := range model {
			signals = l.forward(signals)
		}
		loss, slopes := meanSquaredError(signals, targets)
		for i, l := range slices.Backward(model) {
			slopes = l.backward(slopes)
			if err := buckets[i].Start(); err != nil {
				return err
			}
		}
		// Every rank gets the same bits, so the copies of the model never drift apart.
		for i, l := range slices.Backward(model) {
			if _, err := buckets[i].Wait(); err != nil {
				return err
			}
			l.descend(learningRate)
		}
		loss, err := world.AllreduceOne(loss, mpi.Sum)
		if err != nil {
			return err
		}
		report(step, loss)
	}
	return nil
}

// batch returns a rank's share of a step's samples of the function to learn.
func batch(step, rank, ranks int) (inputs [][]float32, targets []float32) {
	for sample := rank; sample < batchSize; sample += ranks {
		random := rand.New(rand.NewPCG(uint64(step), uint64(sample)))
		x, y := 2*random.Float64()-1, 2*random.Float64()-1
		inputs = append(inputs, []float32{float32(x), float32(y)})
		targets = append(targets, float32(math.Sin(3*x)*y))
	}
	return inputs, targets
}

// meanSquaredError returns these samples' part of the batch's loss, and its
// slope with respect to each output.
func meanSquaredError(outputs [][]float32, targets []float32) (loss float32, slopes [][]float32) {
	for i, target := range targets {
		miss := outputs[i][0] - target
		loss += miss * miss / batchSize
		slopes = append(slopes, []float32{2 * miss / batchSize})
	}
	return loss, slopes
}
