// The frame is never touched, so it takes no memory.
TEXT ·growStack(SB), 0, $8000000-0
	RET
