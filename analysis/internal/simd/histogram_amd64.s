//go:build !purego

#include "textflag.h"

// func addRowsSSE(histogram, targets []float32, width int, bins []uint16, rows []int32)
TEXT ·addRowsSSE(SB), NOSPLIT, $0-104
	MOVQ histogram_base+0(FP), DI
	MOVQ targets_base+24(FP), SI
	MOVQ width+48(FP), R8
	MOVQ bins_base+56(FP), R9
	MOVQ rows_base+80(FP), R10
	MOVQ rows_len+88(FP), CX
	SHLQ $2, R8 // in bytes

row:
	MOVL    (R10), AX
	MOVWLZX (R9)(AX*2), BX
	IMULQ   R8, AX
	IMULQ   R8, BX
	ADDQ    SI, AX
	ADDQ    DI, BX
	XORL    DX, DX

lanes:
	MOVUPS (AX)(DX*1), X0
	MOVUPS (BX)(DX*1), X1
	ADDPS  X0, X1
	MOVUPS X1, (BX)(DX*1)
	ADDQ   $16, DX
	CMPQ   DX, R8
	JB     lanes

	ADDQ $4, R10
	DECQ CX
	JNZ  row
	RET
