//go:build !purego

#include "textflag.h"

// The 16 bytes from place k on keep the values of the last k digits.
DATA keep<>+0(SB)/8, $0
DATA keep<>+8(SB)/8, $0
DATA keep<>+16(SB)/8, $0x0f0f0f0f0f0f0f0f
DATA keep<>+24(SB)/8, $0x0f0f0f0f0f0f0f0f
GLOBL keep<>(SB), RODATA|NOPTR, $32

#define SPREAD(value, X, Y) \
	MOVL         $value, AX; \
	VMOVD        AX, X; \
	VPBROADCASTD X, Y

// func shortArcsAVX2(text *byte, arcs *flow.Arc, lines int) (count, used int)
//
// SI is the start of this line and R8 that of the next. Finding the line after
// that from this one's start lets the processor work on two lines at once.
TEXT ·shortArcsAVX2(SB), NOSPLIT, $0-40
	MOVQ text+0(FP), SI
	MOVQ arcs+8(FP), DI
	MOVQ lines+16(FP), R9
	LEAQ keep<>(SB), R10
	SPREAD(0x0a0a0a0a, X8, Y8)   // line feeds
	SPREAD(0x50505050, X9, Y9)   // takes '0' to the least signed byte
	SPREAD(0x89898989, X10, Y10) // where that takes '9'
	SPREAD(0x010a010a, X11, Y11) // 10 and 1
	SPREAD(0x00010064, X12, Y12) // 100 and 1
	SPREAD(0x00012710, X13, Y13) // 10000 and 1
	SPREAD(1, X14, Y14)

	VPCMPEQB  (SI), Y8, Y1
	VPMOVMSKB Y1, AX
	TZCNTL    AX, AX
	LEAQ      1(SI)(AX*1), R8

line:
	VMOVDQU   (SI), Y0
	VPCMPEQB  Y0, Y8, Y1
	VPCMPEQB  32(SI), Y8, Y2
	VPMOVMSKB Y1, R11
	VPMOVMSKB Y2, AX
	SHLQ      $32, AX
	ORQ       AX, R11
	BLSRQ     R11, R11
	TZCNTQ    R11, R11

	// The three numbers end at AX, BX and CX.
	VPADDB    Y0, Y9, Y0
	VPCMPGTB  Y10, Y0, Y0
	VPMOVMSKB Y0, CX
	ANDL      $-4, CX
	TZCNTL    CX, AX
	BLSRL     CX, CX
	TZCNTL    CX, BX
	BLSRL     CX, CX
	TZCNTL    CX, CX

	CMPW (SI), $0x2061 // "a "
	JNE  done
	CMPB (SI)(AX*1), $0x20
	JNE  done
	CMPB (SI)(BX*1), $0x20
	JNE  done
	LEAQ 1(SI)(CX*1), DX
	CMPB -1(DX), $0x0a
	JEQ  ended
	CMPW -1(DX), $0x0a0d
	JNE  done
	INCQ DX

ended:
	CMPQ DX, R8
	JNE  done

	VMOVQ       -8(SI)(AX*1), X0
	VPINSRQ     $1, -8(SI)(BX*1), X0, X0
	VINSERTI128 $1, -16(SI)(CX*1), Y0, Y0

	// Now they become each number's length less one.
	SUBQ BX, CX
	SUBQ AX, BX
	SUBQ $3, AX
	SUBQ $2, BX
	SUBQ $2, CX
	MOVQ AX, DX
	ORQ  BX, DX
	CMPQ DX, $7
	JHI  done
	CMPQ CX, $15
	JHI  done

	VMOVQ       9(R10)(AX*1), X1
	VPINSRQ     $1, 9(R10)(BX*1), X1, X1
	VINSERTI128 $1, 1(R10)(CX*1), Y1, Y1
	VPAND       Y1, Y0, Y0
	VPMADDUBSW  Y11, Y0, Y0
	VPMADDWD    Y12, Y0, Y0
	VPACKUSDW   Y0, Y0, Y0
	VPMADDWD    Y13, Y0, Y0

	// The lower half has the nodes, and the upper the capacity's two groups of eight digits.
	VEXTRACTI128 $1, Y0, X1
	VPSUBD       X14, X0, X0
	VMOVQ        X0, (DI)
	VMOVQ        X1, AX
	MOVL         AX, BX
	SHRQ         $32, AX
	IMUL3Q       $100000000, BX, BX
	ADDQ         BX, AX
	MOVQ         AX, 8(DI)

	LEAQ 1(SI)(R11*1), AX
	MOVQ R8, SI
	MOVQ AX, R8
	ADDQ $16, DI
	DECQ R9
	JNZ  line

done:
	MOVQ lines+16(FP), AX
	SUBQ R9, AX
	MOVQ AX, count+24(FP)
	SUBQ text+0(FP), SI
	MOVQ SI, used+32(FP)
	VZEROUPPER
	RET
