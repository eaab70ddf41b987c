#include "textflag.h"

// func prefetch(first *link)
TEXT ·prefetch(SB), NOSPLIT|NOFRAME, $0-8
	MOVQ       first+0(FP), AX
	PREFETCHT0 (AX)
	PREFETCHT0 64(AX)
	PREFETCHT0 128(AX)
	PREFETCHT0 192(AX)
	RET
