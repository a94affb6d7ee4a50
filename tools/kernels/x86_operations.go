package main

import "github.com/mmcloughlin/avo/operand"

// binary emits an operation and returns the new register that holds its result.
type binary func(a, b operand.Op) operand.Op

type instruction = func(operands ...operand.Op)

func (x *x86) apply(emit instruction) binary {
	return func(a, b operand.Op) operand.Op {
		result := x.register()
		emit(b, a, result)
		return result
	}
}

func (x *x86) and(a, b operand.Op) operand.Op { return x.apply(x.VANDPS)(a, b) }
func (x *x86) or(a, b operand.Op) operand.Op  { return x.apply(x.VORPS)(a, b) }
func (x *x86) xor(a, b operand.Op) operand.Op { return x.apply(x.VXORPS)(a, b) }

// combiner emits the constants that the kernel needs and returns its operation.
func (x *x86) combiner() binary {
	switch {
	case x.isBitwise():
		return map[string]binary{"And": x.and, "Or": x.or, "Xor": x.xor}[x.operation]
	case x.element == bfloat16:
		return x.onBFloat16(x.float())
	case !x.isInteger():
		return x.float()
	case x.operation == "Prod" && x.bits == 8:
		return x.byteProduct()
	case x.operation != "Sum" && x.bits == 64 && x.width == 32:
		return x.extreme64()
	}
	byLane := map[string]map[int]instruction{
		"SumUint":  {8: x.VPADDB, 16: x.VPADDW, 32: x.VPADDD, 64: x.VPADDQ},
		"ProdUint": {16: x.VPMULLW, 32: x.VPMULLD, 64: x.VPMULLQ},
		"MinInt":   {8: x.VPMINSB, 16: x.VPMINSW, 32: x.VPMINSD, 64: x.VPMINSQ},
		"MinUint":  {8: x.VPMINUB, 16: x.VPMINUW, 32: x.VPMINUD, 64: x.VPMINUQ},
		"MaxInt":   {8: x.VPMAXSB, 16: x.VPMAXSW, 32: x.VPMAXSD, 64: x.VPMAXSQ},
		"MaxUint":  {8: x.VPMAXUB, 16: x.VPMAXUW, 32: x.VPMAXUD, 64: x.VPMAXUQ},
	}
	return x.apply(byLane[x.operation+x.family][x.bits])
}

func (x *x86) float() binary {
	add, multiply, minimum, signs := x.VADDPS, x.VMULPS, x.VMINPS, uint64(1<<63|1<<31)
	if x.bits == 64 {
		add, multiply, minimum, signs = x.VADDPD, x.VMULPD, x.VMINPD, 1<<63
	}
	// The instruction returns its second operand for NaNs and for zeros. Both
	// orders together, bit by bit, keep a NaN and prefer -0.
	least := func(a, b operand.Op) operand.Op { return x.or(x.apply(minimum)(a, b), x.apply(minimum)(b, a)) }
	switch x.operation {
	case "Sum":
		return x.apply(add)
	case "Prod":
		return x.apply(multiply)
	case "Min":
		return least
	}
	sign := x.broadcast(signs)
	return func(a, b operand.Op) operand.Op { return x.xor(least(x.xor(a, sign), x.xor(b, sign)), sign) }
}

// onBFloat16 applies a float32 operation to the even and to the odd elements.
// A NaN survives rounding, since its lower half is zero like the operands'.
func (x *x86) onBFloat16(operation binary) binary {
	upper := x.broadcast(0xffff0000_ffff0000)
	left, right, add := x.apply(x.VPSLLD), x.apply(x.VPSRLD), x.apply(x.VPADDD)
	round := func(a operand.Op) operand.Op { return a }
	if x.operation == "Sum" || x.operation == "Prod" {
		one, belowHalf := x.broadcast(1<<32|1), x.broadcast(0x7fff<<32|0x7fff)
		round = func(a operand.Op) operand.Op { return add(add(a, belowHalf), x.and(right(a, operand.U8(16)), one)) }
	}
	return func(a, b operand.Op) operand.Op {
		even := right(round(operation(left(a, operand.U8(16)), left(b, operand.U8(16)))), operand.U8(16))
		return x.or(even, x.and(round(operation(x.and(a, upper), x.and(b, upper))), upper))
	}
}

// byteProduct multiplies the even and the odd bytes in 16-bit lanes.
func (x *x86) byteProduct() binary {
	lower, upper := x.broadcast(0x00ff00ff_00ff00ff), x.broadcast(0xff00ff00_ff00ff00)
	multiply, right := x.apply(x.VPMULLW), x.apply(x.VPSRLW)
	return func(a, b operand.Op) operand.Op {
		return x.or(x.and(multiply(a, b), lower), multiply(right(a, operand.U8(8)), x.and(b, upper)))
	}
}

// extreme64 builds the 64-bit minimum or maximum from AVX2's signed comparison.
func (x *x86) extreme64() binary {
	signed := func(a operand.Op) operand.Op { return a }
	if x.family == "Uint" {
		sign := x.broadcast(1 << 63)
		signed = func(a operand.Op) operand.Op { return x.xor(a, sign) }
	}
	return func(a, b operand.Op) operand.Op {
		greater, result := x.register(), x.register()
		x.VPCMPGTQ(signed(b), signed(a), greater)
		if x.operation == "Max" {
			a, b = b, a
		}
		x.VBLENDVPD(greater, b, a, result)
		return result
	}
}
