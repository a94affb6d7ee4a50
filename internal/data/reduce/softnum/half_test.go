package softnum

import (
	"math"
	"testing"
)

var formats = map[string]struct {
	narrow   func(float64) uint16
	widen    func(uint16) float64
	infinity uint16
	known    map[uint16]float64
}{
	"float16": {
		func(x float64) uint16 { return uint16(NewHalf(x)) },
		func(h uint16) float64 { return float64(Half(h).Float32()) },
		0x7c00, map[uint16]float64{1: 0x1p-24, 0x0400: 0x1p-14, 0x3c00: 1, 0xc100: -2.5, 0x7bff: 65504},
	},
	"bfloat16": {
		func(x float64) uint16 { return uint16(NewBrain(x)) },
		func(h uint16) float64 { return float64(Brain(h).Float32()) },
		0x7f80, map[uint16]float64{1: 0x1p-133, 0x3f80: 1, 0xc020: -2.5},
	},
}

func TestEveryValueAndEveryTie(t *testing.T) {
	for name, f := range formats {
		check := func(x float64, want uint16) {
			if plus, minus := f.narrow(x), f.narrow(-x); plus != want || minus != want|signBit {
				t.Fatalf("%s of ±%x = %#x and %#x, want ±%#x", name, x, plus, minus, want)
			}
		}
		for h := range f.infinity {
			x, next := f.widen(h), f.widen(h+1)
			if h+1 == f.infinity {
				next = 2*x - f.widen(h-1)
			}
			tie := (x + next) / 2
			check(x, h)
			check(math.Nextafter(tie, 0), h)
			check(tie, h+h&1)
			check(math.Nextafter(tie, next), h+1)
		}
		check(math.SmallestNonzeroFloat64, 0)
		check(math.MaxFloat64, f.infinity)
		check(math.Inf(1), f.infinity)
	}
}

func TestKnownPatterns(t *testing.T) {
	for name, f := range formats {
		for h, want := range f.known {
			if got := f.widen(h); got != want {
				t.Errorf("%s %#x = %v, want %v", name, h, got, want)
			}
		}
		if !math.IsInf(f.widen(f.infinity|signBit), -1) || !math.IsNaN(f.widen(f.narrow(math.NaN()))) {
			t.Errorf("%s loses -Inf or NaN", name)
		}
	}
}
