//go:build !windows

#include "textflag.h"

#define KERNEL(operation) \
	JMP    test          \
loop:                    \
	FMOVX  (SI), F0      \
	FMOVX  (DX), F0      \
	operation F0, F1     \
	FMOVXP F0, (DI)      \
	ADDQ   $16, SI       \
	ADDQ   $16, DX       \
	ADDQ   $16, DI       \
test:                    \
	DECQ   CX            \
	JGE    loop          \
	RET

TEXT ·x87Sum(SB), NOSPLIT, $0-32
	MOVQ dst+0(FP), DI
	MOVQ left+8(FP), SI
	MOVQ right+16(FP), DX
	MOVQ count+24(FP), CX
	KERNEL(FADDDP)

TEXT ·x87Prod(SB), NOSPLIT, $0-32
	MOVQ dst+0(FP), DI
	MOVQ left+8(FP), SI
	MOVQ right+16(FP), DX
	MOVQ count+24(FP), CX
	KERNEL(FMULDP)
