package main

import (
	"fmt"

	avo "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/pass"
	"github.com/mmcloughlin/avo/printer"
	"github.com/mmcloughlin/avo/reg"
)

func generateX86() ([]byte, []*set, error) {
	sets := []*set{{Name: "AVX2", Prefix: "avx2", Width: 32}, {Name: "AVX-512", Prefix: "avx512", Width: 64}}
	context := avo.NewContext()
	for _, s := range sets {
		// Below AVX-512, products of 64-bit lanes are no faster than scalar ones.
		supports := func(k kernel) bool { return s.Width == 64 || k.operation != "Prod" || !k.isInteger() || k.bits < 64 }
		s.fill(supports, func(function string, k kernel) {
			(&x86{Context: context, kernel: k, width: s.Width}).emit(function)
		})
	}
	file, err := context.Result()
	if err != nil {
		return nil, nil, err
	}
	if err := pass.Compile.Execute(file); err != nil {
		return nil, nil, err
	}
	assembly, err := printer.NewGoAsm(printer.Config{Name: "tools/kernels"}).Print(file)
	return assembly, sets, err
}

// x86 emits one kernel.
type x86 struct {
	*avo.Context
	kernel
	width int
	// combine emits the operation on two registers and returns a third.
	combine binary
}

func (x *x86) emit(function string) {
	x.Function(function)
	x.Attributes(avo.NOSPLIT)
	x.SignatureExpr("func(dst, left, right uintptr, bytes int)")
	load := func(name string) reg.Register { return x.Load(x.Param(name), x.GP64()) }
	dst, left, right, bytes := load("dst"), load("left"), load("right"), load("bytes")
	x.combine = x.combiner()
	for _, registers := range []int{unroll, 1} {
		loop, end := fmt.Sprint("by", registers), fmt.Sprint("after", registers)
		stride := operand.U32(registers * x.width)
		x.CMPQ(bytes, stride)
		x.JLT(operand.LabelRef(end))
		x.Label(loop)
		x.step(operand.Mem{Base: dst}, operand.Mem{Base: left}, operand.Mem{Base: right}, registers)
		for _, pointer := range []reg.Register{dst, left, right} {
			x.ADDQ(stride, pointer)
		}
		x.SUBQ(stride, bytes)
		x.CMPQ(bytes, stride)
		x.JGE(operand.LabelRef(loop))
		x.Label(end)
	}
	x.VZEROUPPER()
	x.RET()
}

// step reduces a number of registers' worth of memory. Loads come before stores,
// which they would wait for when the buffers are a whole number of pages apart.
func (x *x86) step(dst, left, right operand.Mem, registers int) {
	size := x.width
	load := func(from, to operand.Op) { x.VMOVUPS(from, to) }
	store := load
	if x.element == float16 {
		size, registers = size/2, registers*2
		load = func(from, to operand.Op) { x.VCVTPH2PS(from, to) }
		store = func(from, to operand.Op) { x.VCVTPS2PH(operand.U8(0), from, to) }
	}
	results := make([]operand.Op, registers)
	for i := range results {
		a, b := x.register(), x.register()
		load(left.Offset(i*size), a)
		load(right.Offset(i*size), b)
		results[i] = x.combine(a, b)
	}
	for i, result := range results {
		store(result, dst.Offset(i*size))
	}
}

func (x *x86) register() reg.VecVirtual {
	if x.width == 64 {
		return x.ZMM()
	}
	return x.YMM()
}

// broadcast returns a register with value in every 64-bit lane.
func (x *x86) broadcast(value uint64) operand.Op {
	scalar, lanes := x.GP64(), x.register()
	x.MOVQ(operand.U64(value), scalar)
	x.VMOVQ(scalar, lanes.AsX())
	x.VPBROADCASTQ(lanes.AsX(), lanes)
	return lanes
}
