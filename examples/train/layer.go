package main

import (
	"math"
	"math/rand/v2"
	"slices"
)

// layer is fully connected. Its weights are a row per output, ending in a bias.
type layer struct {
	weights, gradient []float32
	rowLength         int
	rectified         bool
	inputs, outputs   [][]float32 // of the latest forward pass, by sample
}

// newModel returns layers between the given widths, the same on every rank.
func newModel(widths ...int) (model []*layer) {
	random := rand.New(rand.NewPCG(1, 2))
	for i, outputs := range widths[1:] {
		l := &layer{rowLength: widths[i] + 1, rectified: i < len(widths)-2}
		for range outputs * l.rowLength {
			l.weights = append(l.weights, float32(random.NormFloat64()/math.Sqrt(float64(l.rowLength))))
		}
		l.gradient = make([]float32, len(l.weights))
		model = append(model, l)
	}
	return model
}

func (l *layer) forward(inputs [][]float32) [][]float32 {
	l.inputs, l.outputs = inputs, make([][]float32, len(inputs))
	for sample, input := range inputs {
		for row := range slices.Chunk(l.weights, l.rowLength) {
			output := row[len(input)]
			for i, x := range input {
				output += row[i] * x
			}
			if l.rectified {
				output = max(output, 0)
			}
			l.outputs[sample] = append(l.outputs[sample], output)
		}
	}
	return l.outputs
}

// backward takes the loss's slopes at the outputs, sets the gradient, and returns
// the slopes at the inputs.
func (l *layer) backward(slopes [][]float32) [][]float32 {
	clear(l.gradient)
	earlier := make([][]float32, len(slopes))
	for sample, input := range l.inputs {
		earlier[sample] = make([]float32, len(input))
		for output, slope := range slopes[sample] {
			if l.rectified && l.outputs[sample][output] == 0 {
				continue
			}
			row := output * l.rowLength
			for i, x := range input {
				l.gradient[row+i] += slope * x
				earlier[sample][i] += slope * l.weights[row+i]
			}
			l.gradient[row+len(input)] += slope
		}
	}
	return earlier
}

func (l *layer) descend(rate float32) {
	for i, slope := range l.gradient {
		l.weights[i] -= rate * slope
	}
}
