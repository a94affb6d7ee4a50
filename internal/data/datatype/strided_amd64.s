#include "go_asm.h"
#include "textflag.h"

// The hardware's own prefetcher stops at each page.
#define AHEAD 1024

#define ARGUMENTS \
	MOVQ  dst+0(FP), DI;           \
	MOVQ  src+8(FP), SI;           \
	MOVQ  s+16(FP), AX;            \
	MOVQ  steps+24(FP), CX;        \
	KMOVD shuffle_load(AX), K1;    \
	KMOVD shuffle_store(AX), K2;   \
	MOVQ  shuffle_dstStep(AX), R8; \
	MOVQ  shuffle_srcStep(AX), R9

#define LOOP(MOVE, PERMUTE, A, B, DATA) \
	PCALIGN $32;                \
step:                           \
	PREFETCHT0 AHEAD(SI);       \
	PREFETCHT0 AHEAD(DI);       \
	MOVE.Z  (SI), K1, DATA;     \
	PERMUTE A, B, DATA;         \
	MOVE    DATA, K2, (DI);     \
	ADDQ    R9, SI;             \
	ADDQ    R8, DI;             \
	DECQ    CX;                 \
	JNZ     step;               \
	RET

// Registers from 16 up need no VZEROUPPER.

TEXT ·shuffle8(SB), NOSPLIT, $0-32
	ARGUMENTS
	VMOVDQU8 shuffle_source(AX), X16
	LOOP(VMOVDQU8, VPSHUFB, X16, X17, X17)

TEXT ·shuffle16(SB), NOSPLIT, $0-32
	ARGUMENTS
	VPMOVZXBW shuffle_source(AX), Z16
	LOOP(VMOVDQU16, VPERMW, Z17, Z16, Z17)

TEXT ·shuffle32(SB), NOSPLIT, $0-32
	ARGUMENTS
	VPMOVZXBD shuffle_source(AX), Z16
	LOOP(VMOVDQU32, VPERMD, Z17, Z16, Z17)
