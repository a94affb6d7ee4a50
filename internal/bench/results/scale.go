package results

import (
	"cmp"
	"math"
	"slices"
	"strconv"
)

// A scale takes values to places on a chart.
type scale struct {
	Ticks []tick

	warp      func(float64) float64
	low, high float64 // warped
	from, to  float64 // their places
}

type tick struct {
	At   float64
	Text string
}

func (s *scale) place(value float64) float64 {
	share := 0.5
	if s.high > s.low {
		share = (s.warp(value) - s.low) / (s.high - s.low)
	}
	return math.Round(10*(s.from+share*(s.to-s.from))) / 10
}

func linear(value float64) float64 { return value }

// countScale has a tick at each X that there is room for. It is logarithmic if
// they spread widely, with 0 a step before the next.
func countScale(xs []int, from, to float64) *scale {
	const room = 34
	xs = slices.Compact(slices.Sorted(slices.Values(xs)))
	s, last := &scale{warp: linear, from: from, to: to}, xs[len(xs)-1]
	if len(xs) > 1 && last > 8 {
		floor := cmp.Or(float64(xs[0]), float64(xs[1])/4)
		s.warp = func(x float64) float64 { return math.Log(max(x, floor)) }
	}
	s.low, s.high = s.warp(float64(xs[0])), s.warp(float64(last))
	for _, x := range slices.Backward(xs) {
		if at := s.place(float64(x)); len(s.Ticks) == 0 || s.Ticks[len(s.Ticks)-1].At-at >= room {
			s.Ticks = append(s.Ticks, tick{at, brief(x)})
		}
	}
	return s
}

func brief(n int) string {
	switch {
	case n > 0 && n%(1<<20) == 0:
		return strconv.Itoa(n>>20) + "Mi"
	case n > 0 && n%(1<<10) == 0:
		return strconv.Itoa(n>>10) + "Ki"
	}
	return strconv.Itoa(n)
}

// valueScale starts at 0, unless the values spread so widely that it is logarithmic.
func valueScale(least, greatest, from, to float64) *scale {
	s := &scale{warp: linear, from: from, to: to}
	var values []float64
	if least > 0 && greatest > 30*least {
		s.warp, s.low, s.high = math.Log10, math.Floor(math.Log10(least)), math.Ceil(math.Log10(greatest))
		for power := s.low; power <= s.high; power++ {
			values = append(values, math.Pow(10, power))
		}
	} else {
		step := roundStep(greatest / 5)
		steps := max(math.Ceil(greatest/step), 1)
		s.high = steps * step
		for i := range int(steps) + 1 {
			values = append(values, float64(i)*step)
		}
	}
	for _, value := range values {
		s.Ticks = append(s.Ticks, tick{s.place(value), strconv.FormatFloat(value, 'g', 6, 64)})
	}
	return s
}

// roundStep returns 1, 2 or 5 times a power of ten, and no less than it is given.
func roundStep(least float64) float64 {
	if least == 0 {
		return 1
	}
	power := math.Pow(10, math.Floor(math.Log10(least)))
	for _, factor := range []float64{1, 2, 5} {
		if factor*power >= least {
			return factor * power
		}
	}
	return 10 * power
}
