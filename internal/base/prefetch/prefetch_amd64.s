#include "textflag.h"

// func lines(first uintptr, bytes int)
TEXT ·lines(SB), NOSPLIT, $0-16
	MOVQ first+0(FP), AX
	MOVQ bytes+8(FP), CX
	ADDQ AX, CX
	ANDQ $-64, AX
next:
	PREFETCHT0 (AX)
	ADDQ $64, AX
	CMPQ AX, CX
	JB   next
	RET

// func goroutine() (record, frame, top uintptr)
TEXT ·goroutine(SB), NOSPLIT, $0-24
	MOVQ (TLS), AX
	MOVQ AX, record+0(FP)
	MOVQ SP, frame+8(FP)
	MOVQ 8(AX), AX // g.stack.hi, whose offset cgo relies on too
	MOVQ AX, top+16(FP)
	RET
