package softnum

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"
)

func sumOf(values ...float64) *ExactSum {
	var s ExactSum
	s.Add(values)
	return &s
}

func TestHardCases(t *testing.T) {
	const huge, tiny = math.MaxFloat64, math.SmallestNonzeroFloat64
	inf, nan, minusZero := math.Inf(1), math.NaN(), math.Copysign(0, -1)
	full := math.Ldexp(1<<53-1, 13) // puts the most into one digit
	for _, c := range []struct {
		values []float64
		want   float64
	}{
		{nil, 0},
		{[]float64{minusZero, minusZero}, minusZero},
		{[]float64{minusZero, 0}, 0},
		{[]float64{minusZero, -1, 1}, 0},
		{[]float64{1e100, 1, -1e100}, 1},
		{[]float64{huge, huge, tiny, -huge, -huge}, tiny},
		{[]float64{1, 0x1p-53}, 1},
		{[]float64{1, 0x1p-53, tiny}, 1 + 0x1p-52},
		{[]float64{1 + 0x1p-52, 0x1p-53}, 1 + 0x1p-51},
		{[]float64{0x1p-1022, -tiny}, 0x1p-1022 - tiny},
		{[]float64{huge, 0x1p970, -tiny}, huge},
		{[]float64{-huge, -0x1p970}, -inf},
		{[]float64{inf, -huge, -huge}, inf},
		{[]float64{1, -inf}, -inf},
		{[]float64{inf, -inf}, nan},
		{[]float64{1, nan}, nan},
		{slices.Repeat([]float64{full}, 1<<13), full * (1 << 13)},
		{slices.Repeat([]float64{-full}, 1<<13), -full * (1 << 13)},
	} {
		for _, cut := range []int{0, len(c.values) / 2} {
			s := sumOf(c.values[cut:]...)
			if cut > 0 {
				s.Merge(s, sumOf(c.values[:cut]...))
			}
			if got := s.Float64(); math.Float64bits(got) != math.Float64bits(c.want) {
				t.Errorf("sum of %.3g cut at %d = %x, want %x", c.values[:min(5, len(c.values))], cut, got, c.want)
			}
		}
	}
}

func TestFloat32RoundsOnce(t *testing.T) {
	if got := sumOf(1, 0x1p-24, 0x1p-80).Float32(); got != 1+0x1p-23 {
		t.Errorf("got %x", got)
	}
}

func TestAnyDivisionGivesTheRoundedTrueSum(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 30 {
		spread := 1 + random.IntN(2000)
		lowest := random.IntN(2090-spread) - 1080
		var values []float64
		for range random.IntN(2000) {
			x := math.Ldexp(random.NormFloat64(), lowest+random.IntN(spread))
			if values = append(values, x); random.IntN(50) > 0 {
				values = append(values, -x)
			}
		}
		truth := new(big.Float).SetPrec(2200)
		for _, x := range values {
			truth.Add(truth, big.NewFloat(x))
		}
		want, _ := truth.Float64()
		whole := sumOf(values...)
		random.Shuffle(len(values), func(i, j int) { values[i], values[j] = values[j], values[i] })
		var merged ExactSum
		for part := range slices.Chunk(values, 1+random.IntN(3000)) {
			merged.Merge(sumOf(part...), &merged)
		}
		if whole.Float64() != want || merged.Float64() != want {
			t.Fatalf("whole %x, in parts %x, want %x", whole.Float64(), merged.Float64(), want)
		}
		if whole.Merge(whole, &ExactSum{}); *whole != merged {
			t.Fatal("the bytes of a merged sum depend on the division")
		}
	}
}

func BenchmarkAdd(b *testing.B) {
	values := make([]float64, 4096)
	for i := range values {
		values[i] = rand.NormFloat64()
	}
	var s ExactSum
	b.SetBytes(int64(8 * len(values)))
	for b.Loop() {
		s.Add(values)
	}
}
