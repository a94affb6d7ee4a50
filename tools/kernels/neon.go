package main

import (
	"bytes"
	"fmt"
	"strings"
)

// avo knows only x86, so NEON is written as text. The left operand is loaded
// into V0 and up, where the result is formed, and the right into V4 and up.
// V16 to V20 are scratch, and V29 to V31 constants.
type neon struct {
	*bytes.Buffer
	kernel
}

func generateNEON() ([]byte, []*set, error) {
	s := &set{Name: "NEON", Prefix: "neon", Width: 16}
	text := bytes.NewBufferString(header + "\n#include \"textflag.h\"\n")
	supports := func(k kernel) bool { return k.operation != "Prod" || !k.isInteger() || k.bits < 64 }
	s.fill(supports, func(function string, k kernel) { neon{text, k}.emit(function, s.Width) })
	return text.Bytes(), []*set{s}, nil
}

func (n neon) line(format string, args ...any) { fmt.Fprintf(n, "\t"+format+"\n", args...) }

// apply emits result = a op b on registers of one arrangement.
func (n neon) apply(mnemonic, lanes string, result, a, b int) {
	n.line("%s V%d.%s, V%d.%s, V%d.%s", mnemonic, b, lanes, a, lanes, result, lanes)
}

func (n neon) emit(function string, width int) {
	fmt.Fprintf(n, "\nTEXT ·%s(SB), NOSPLIT, $0-32\n", function)
	for i, name := range []string{"dst", "left", "right", "bytes"} {
		n.line("MOVD %s+%d(FP), R%d", name, 8*i, i)
	}
	if n.element == bfloat16 {
		for i, value := range []uint32{0xffff0000, 0x7fff, 1} {
			n.line("MOVD $%#x, R4", value)
			n.line("VDUP R4, V%d.S4", 29+i)
		}
	}
	for _, registers := range []int{unroll, 1} {
		stride := registers * width
		fmt.Fprintf(n, "by%d:\n", registers)
		n.line("CMP $%d, R3", stride)
		n.line("BLT after%d", registers)
		n.line("VLD1.P %d(R1), %s", stride, registerList(0, registers))
		n.line("VLD1.P %d(R2), %s", stride, registerList(unroll, registers))
		for i := range registers {
			n.combine(i, unroll+i)
		}
		n.line("VST1.P %s, %d(R0)", registerList(0, registers), stride)
		n.line("SUB $%d, R3", stride)
		n.line("B by%d", registers)
		fmt.Fprintf(n, "after%d:\n", registers)
	}
	n.line("RET")
}

func registerList(first, count int) string {
	names := make([]string, count)
	for i := range names {
		names[i] = fmt.Sprintf("V%d.B16", first+i)
	}
	return "[" + strings.Join(names, ", ") + "]"
}

// combine emits a = a op b.
func (n neon) combine(a, b int) {
	lanes := map[int]string{8: "B16", 16: "H8", 32: "S4", 64: "D2"}[n.bits]
	float := map[string]string{"Sum": "VFADD", "Prod": "VFMUL", "Min": "VFMIN", "Max": "VFMAX"}[n.operation]
	integer := map[string]string{
		"SumUint": "VADD", "ProdUint": "VMUL", "MinInt": "VSMIN", "MinUint": "VUMIN", "MaxInt": "VSMAX", "MaxUint": "VUMAX",
		"AndUint": "VAND", "OrUint": "VORR", "XorUint": "VEOR",
	}[n.operation+n.family]
	switch {
	case n.element == float16:
		n.onFloat16(float, a, b)
	case n.element == bfloat16:
		n.onBFloat16(float, a, b)
	case !n.isInteger():
		n.apply(float, lanes, a, a, b)
	case n.bits == 64 && n.operation != "Sum":
		n.apply(map[string]string{"Int": "VCMGT", "Uint": "VCMHI"}[n.family], lanes, 16, a, b)
		n.apply(map[string]string{"Min": "VBIT", "Max": "VBIF"}[n.operation], "B16", a, b, 16)
	default:
		n.apply(integer, lanes, a, a, b)
	}
}

// onFloat16 computes in float32, which every ARMv8 processor can. Go's assembler
// lacks these conversions for 16-bit lanes.
func (n neon) onFloat16(mnemonic string, a, b int) {
	const widen, narrow, upperHalf = 0x0e217800, 0x0e216800, 1 << 30
	convert := func(name string, opcode, from, to int) {
		n.line("WORD $0x%08x // %s V%d, V%d", opcode|from<<5|to, name, from, to)
	}
	for i, from := range []int{a, b} {
		convert("VFCVTL", widen, from, 16+i)
		convert("VFCVTL2", widen|upperHalf, from, 18+i)
	}
	n.apply(mnemonic, "S4", 16, 16, 17)
	n.apply(mnemonic, "S4", 18, 18, 19)
	convert("VFCVTN", narrow, 16, a)
	convert("VFCVTN2", narrow|upperHalf, 18, a)
}

// onBFloat16 computes the even elements in V16 and the odd ones in a, as float32.
func (n neon) onBFloat16(mnemonic string, a, b int) {
	const upper, belowHalf, one = 29, 30, 31
	for i, from := range []int{a, b} {
		n.line("VSHL $16, V%d.S4, V%d.S4", from, 16+i)
		n.apply("VAND", "B16", from, from, upper)
	}
	for _, pair := range [][2]int{{16, 17}, {a, b}} {
		result := pair[0]
		n.apply(mnemonic, "S4", result, result, pair[1])
		if n.operation == "Sum" || n.operation == "Prod" {
			n.line("VUSHR $16, V%d.S4, V20.S4", result)
			n.apply("VAND", "B16", 20, 20, one)
			n.apply("VADD", "S4", result, result, belowHalf)
			n.apply("VADD", "S4", result, result, 20)
		}
	}
	n.line("VSRI $16, V16.S4, V%d.S4", a)
}
