#include "textflag.h"

// func Prefetch(a, b, c, d unsafe.Pointer)
TEXT ·Prefetch(SB), NOSPLIT|NOFRAME, $0-32
	MOVQ       a+0(FP), AX
	MOVQ       b+8(FP), BX
	MOVQ       c+16(FP), CX
	MOVQ       d+24(FP), DX
	PREFETCHT0 (AX)
	PREFETCHT0 (BX)
	PREFETCHT0 (CX)
	PREFETCHT0 (DX)
	RET
