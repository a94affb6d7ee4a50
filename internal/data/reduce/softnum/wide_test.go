package softnum

import (
	"math/big"
	"math/rand/v2"
	"testing"
)

func (a Uint128) big() *big.Int {
	n := new(big.Int).SetUint64(a.High)
	return n.Or(n.Lsh(n, 64), new(big.Int).SetUint64(a.Low))
}

func encode(f Format, negative bool, exponent uint64, fraction Uint128) Uint128 {
	head := exponent
	if negative {
		head |= 0x8000
	}
	if f == Extended {
		return Uint128{head, fraction.Low>>1 | min(exponent, 1)<<63}
	}
	return Uint128{head<<48 | fraction.High>>16, fraction.Low}
}

// decode reads a number that is not NaN without the code under test.
func decode(f Format, x Uint128) *big.Float {
	head, significand := x.High, Uint128{Low: x.Low}
	if f == Quad {
		head >>= 48
		significand.High = x.High&(1<<48-1) | min(head&0x7fff, 1)<<48
	}
	value := new(big.Float).SetInt(significand.big())
	value.SetMantExp(value, int(max(head&0x7fff, 1))-16383-int(f)+1)
	if head&0x7fff == 0x7fff {
		value.SetInf(false)
	}
	if head&0x8000 != 0 {
		value.Neg(value)
	}
	return value
}

// nearest rounds an exact result as the format must.
func nearest(f Format, x *big.Float) *big.Float {
	rounded := new(big.Float).SetPrec(uint(f))
	if x.Sign() != 0 && x.MantExp(nil) <= -16382 {
		// Subnormals are spaced like the lowest normal numbers.
		lowest := new(big.Float).SetMantExp(big.NewFloat(float64(x.Sign())), -16382)
		if rounded.Sub(rounded.Add(x, lowest), lowest).Sign() == 0 && x.Signbit() {
			rounded.Neg(rounded)
		}
		return rounded
	}
	if rounded.Set(x).MantExp(nil) > 16384 {
		rounded.SetInf(x.Signbit())
	}
	return rounded
}

func TestArithmeticIsCorrectlyRounded(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	word := func() uint64 {
		return []uint64{0, ^uint64(0), random.Uint64(), 1 << random.IntN(64), ^uint64(0) << random.IntN(64)}[random.IntN(5)]
	}
	bases := []int{0, bias / 2, bias, bias * 3 / 2, maxExponent - 1}
	draw := func(f Format, base int) Uint128 {
		exponent := min(max(base+(random.IntN(131)-65)>>(6*random.IntN(2)), 0), maxExponent-1)
		return encode(f, random.IntN(2) == 0, uint64(exponent), Uint128{word(), word()})
	}
	for _, f := range []Format{Extended, Quad} {
		for i := range 5000 {
			x, y := draw(f, bases[i%5]), draw(f, bases[(i+i%7/6*i/35)%5])
			a, b := decode(f, x), decode(f, y)
			check := func(name string, result Uint128, operation func(z, a, b *big.Float) *big.Float) {
				got, want := decode(f, result), nearest(f, operation(new(big.Float).SetPrec(40000), a, b))
				if got.Cmp(want) != 0 || got.Signbit() != want.Signbit() {
					t.Fatalf("precision %d: %x %s %x = %x, want %x", f, a, name, b, got, want)
				}
			}
			check("+", f.Add(x, y), (*big.Float).Add)
			check("-", f.Sub(x, y), (*big.Float).Sub)
			check("×", f.Mul(x, y), (*big.Float).Mul)
			if less := a.Cmp(b) < 0; f.Less(x, y) != less || less && (f.Min(y, x) != x || f.Max(y, x) != y) {
				t.Fatalf("precision %d: %x and %x are misordered", f, a, b)
			}
		}
	}
}

func TestInfinitiesZerosAndNaN(t *testing.T) {
	for _, f := range []Format{Extended, Quad} {
		of := func(negative bool, exponent uint64) Uint128 { return encode(f, negative, exponent, Uint128{}) }
		inf, minusInf, zero, minusZero := of(false, maxExponent), of(true, maxExponent), of(false, 0), of(true, 0)
		minusOne, nan := of(true, bias), f.Add(inf, minusInf)
		for i, x := range []Uint128{
			nan, f.Mul(zero, inf), f.Add(inf, nan), f.Mul(nan, minusOne),
			f.Min(nan, zero), f.Min(minusInf, nan), f.Max(nan, inf), f.Max(zero, nan),
		} {
			if !f.IsNaN(x) {
				t.Errorf("precision %d, case %d: %x is not NaN", f, i, x)
			}
		}
		for i, c := range [][2]Uint128{
			{f.Add(inf, inf), inf}, {f.Add(minusOne, inf), inf}, {f.Mul(inf, minusOne), minusInf},
			{f.Min(zero, minusZero), minusZero}, {f.Max(zero, minusZero), zero},
		} {
			if c[0] != c[1] {
				t.Errorf("precision %d, case %d: got %x, want %x", f, i, c[0], c[1])
			}
		}
		if f.Less(minusZero, zero) || f.Less(zero, nan) || f.IsNaN(inf) {
			t.Errorf("precision %d: zeros, NaN or infinity compare wrongly", f)
		}
	}
}

func TestIntegersWrapAround(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	modulus := new(big.Int).Lsh(big.NewInt(1), 128)
	for range 1000 {
		a, b := Uint128{random.Uint64(), random.Uint64()}, Uint128{random.Uint64(), random.Uint64()}
		sum, product := new(big.Int).Add(a.big(), b.big()), new(big.Int).Mul(a.big(), b.big())
		if a.Add(b).big().Cmp(sum.Mod(sum, modulus)) != 0 || a.Mul(b).big().Cmp(product.Mod(product, modulus)) != 0 {
			t.Fatalf("wrong sum or product of %x and %x", a, b)
		}
	}
}
