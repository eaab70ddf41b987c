//go:build !purego

#include "textflag.h"

#define ZERO4(a, b, c, d) \
	VXORPS a, a, a; \
	VXORPS b, b, b; \
	VXORPS c, c, c; \
	VXORPS d, d, d

#define DONE \
	VZEROUPPER; \
	RET

// PANELS sums TERM over the axes for each point. Y4 holds the query's coordinate, and an axis takes so many bytes.
#define PANELS(TERM, bytes) \
	MOVQ out_base+0(FP), DI; \
	MOVQ out_len+8(FP), CX; \
	MOVQ panels_base+24(FP), SI; \
	MOVQ query_base+48(FP), DX; \
	MOVQ query_len+56(FP), BX; \
panel: \
	ZERO4(Y0, Y1, Y2, Y3); \
	XORQ AX, AX; \
	JMP  more; \
axis: \
	VBROADCASTSS (DX)(AX*4), Y4; \
	TERM(0, Y0); \
	TERM(32, Y1); \
	TERM(64, Y2); \
	TERM(96, Y3); \
	ADDQ $bytes, SI; \
	INCQ AX; \
more: \
	CMPQ AX, BX; \
	JLT  axis; \
	VMOVUPS Y0, (DI); \
	VMOVUPS Y1, 32(DI); \
	VMOVUPS Y2, 64(DI); \
	VMOVUPS Y3, 96(DI); \
	ADDQ $128, DI; \
	SUBQ $32, CX; \
	JGT  panel; \
	DONE

#define SQUARE(at, sum) \
	VSUBPS      at(SI), Y4, Y5; \
	VFMADD231PS Y5, Y5, sum

#define PRODUCT(at, sum) VFMADD231PS at(SI), Y4, sum

#define BOX(at, sum) \
	VMAXPS      at(SI), Y4, Y5; \
	VMINPS      (128+at)(SI), Y5, Y5; \
	VSUBPS      Y5, Y4, Y5; \
	VFMADD231PS Y5, Y5, sum

// EXP2 sets Y1 to 2^Y0 for Y0 ≤ 0, as 2^whole × 2^rest. Y7 to Y15 hold the constants. It spoils Y0, Y2 and Y3.
#define EXP2 \
	VCMPPS      $0x1e, Y15, Y0, Y3; \
	VCVTPS2DQ   Y0, Y2; \
	VCVTDQ2PS   Y2, Y1; \
	VSUBPS      Y1, Y0, Y0; \
	VMOVAPS     Y14, Y1; \
	VFMADD213PS Y13, Y0, Y1; \
	VFMADD213PS Y12, Y0, Y1; \
	VFMADD213PS Y11, Y0, Y1; \
	VFMADD213PS Y10, Y0, Y1; \
	VFMADD213PS Y9, Y0, Y1; \
	VFMADD213PS Y8, Y0, Y1; \
	VFMADD213PS Y7, Y0, Y1; \
	VPSLLD      $23, Y2, Y2; \
	VPADDD      Y2, Y1, Y1; \
	VANDPS      Y3, Y1, Y1

#define EXP2_CONSTANTS(from) \
	VBROADCASTSS 0(from), Y7; \
	VBROADCASTSS 4(from), Y8; \
	VBROADCASTSS 8(from), Y9; \
	VBROADCASTSS 12(from), Y10; \
	VBROADCASTSS 16(from), Y11; \
	VBROADCASTSS 20(from), Y12; \
	VBROADCASTSS 24(from), Y13; \
	VBROADCASTSS 28(from), Y14; \
	VBROADCASTSS 32(from), Y15

// NEXT stores a result at DI, and goes on while CX counts values.
#define NEXT(result) \
	VMOVUPS result, (DI); \
	ADDQ    $32, DI; \
	ADDQ    $32, SI; \
	SUBQ    $8, CX; \
	JGT     loop; \
	DONE

#define AFFINE \
	MOVQ         values_base+0(FP), DI; \
	MOVQ         values_len+8(FP), CX; \
	VBROADCASTSS scale+24(FP), Y1; \
	VBROADCASTSS offset+28(FP), Y2; \
loop: \
	VMOVUPS     (DI), Y0; \
	VFMADD213PS Y2, Y1, Y0

TEXT ·distancesAVX2(SB), NOSPLIT, $0-72
	PANELS(SQUARE, 128)

TEXT ·dotsAVX2(SB), NOSPLIT, $0-72
	PANELS(PRODUCT, 128)

TEXT ·boxDistancesAVX2(SB), NOSPLIT, $0-72
	PANELS(BOX, 256)

#define BELOW(at) \
	VCMPPS    $0x1e, at(SI), Y0, Y1; \
	VMOVMSKPS Y1, BX; \
	SHLL      $8, AX; \
	ORL       BX, AX

TEXT ·belowAVX2(SB), NOSPLIT, $0-20
	MOVQ         values+0(FP), SI
	VBROADCASTSS bound+8(FP), Y0
	XORL         AX, AX
	BELOW(96)
	BELOW(64)
	BELOW(32)
	BELOW(0)
	MOVL         AX, ret+16(FP)
	DONE

TEXT ·exp2AVX2(SB), NOSPLIT, $0-40
	MOVQ         values_base+0(FP), DI
	MOVQ         values_len+8(FP), CX
	VBROADCASTSS scale+24(FP), Y6
	MOVQ         constants+32(FP), AX
	EXP2_CONSTANTS(AX)

loop:
	VMULPS (DI), Y6, Y0
	EXP2
	NEXT(Y1)

// tanh |x| = (1 − e)/(1 + e), where e = exp(−2|x|).
TEXT ·tanhByExp2AVX2(SB), NOSPLIT, $0-40
	MOVQ         values_base+0(FP), DI
	MOVQ         values_len+8(FP), CX
	VBROADCASTSS scale+24(FP), Y6
	MOVQ         constants+32(FP), AX
	EXP2_CONSTANTS(AX)
	VPCMPEQD     Y5, Y5, Y5
	VPSLLD       $31, Y5, Y5

loop:
	VANDPS  (DI), Y5, Y4
	VANDNPS (DI), Y5, Y0
	VMULPS  Y6, Y0, Y0
	EXP2
	VSUBPS  Y1, Y7, Y0
	VADDPS  Y1, Y7, Y1
	VDIVPS  Y1, Y0, Y0
	VORPS   Y4, Y0, Y0
	NEXT(Y0)

TEXT ·affineAVX2(SB), NOSPLIT, $0-32
	AFFINE
	NEXT(Y0)

TEXT ·affineCubeAVX2(SB), NOSPLIT, $0-32
	AFFINE
	VMULPS Y0, Y0, Y3
	VMULPS Y0, Y3, Y0
	NEXT(Y0)

TEXT ·rectifyAVX2(SB), NOSPLIT, $0-24
	MOVQ   values_base+0(FP), DI
	MOVQ   values_len+8(FP), CX
	VXORPS Y1, Y1, Y1

loop:
	VMAXPS (DI), Y1, Y0
	NEXT(Y0)

TEXT ·tanhSlopeAVX2(SB), NOSPLIT, $0-48
	MOVQ errors_base+0(FP), DI
	MOVQ errors_len+8(FP), CX
	MOVQ outputs_base+24(FP), SI

loop:
	VMOVUPS      (SI), Y1
	VMOVUPS      (DI), Y0
	VMULPS       Y1, Y1, Y1
	VFNMADD231PS Y1, Y0, Y0
	NEXT(Y0)

TEXT ·rectifySlopeAVX2(SB), NOSPLIT, $0-48
	MOVQ   errors_base+0(FP), DI
	MOVQ   errors_len+8(FP), CX
	MOVQ   outputs_base+24(FP), SI
	VXORPS Y1, Y1, Y1

loop:
	VCMPPS $0x11, (SI), Y1, Y0
	VANDPS (DI), Y0, Y0
	NEXT(Y0)

TEXT ·addScaledAVX2(SB), NOSPLIT, $0-52
	MOVQ         sum_base+0(FP), DI
	MOVQ         sum_len+8(FP), CX
	MOVQ         values_base+24(FP), SI
	VBROADCASTSS scale+48(FP), Y1

loop:
	VMOVUPS     (DI), Y0
	VFMADD231PS (SI), Y1, Y0
	NEXT(Y0)

#define DOT(at, sum) \
	VMOVUPS at(DI), Y4; \
	PRODUCT(at, sum)

TEXT ·dotAVX2(SB), NOSPLIT, $0-52
	MOVQ a_base+0(FP), DI
	MOVQ a_len+8(FP), CX
	MOVQ b_base+24(FP), SI
	ZERO4(Y0, Y1, Y2, Y3)

four:
	CMPQ CX, $32
	JLT  one
	DOT(0, Y0)
	DOT(32, Y1)
	DOT(64, Y2)
	DOT(96, Y3)
	ADDQ $128, DI
	ADDQ $128, SI
	SUBQ $32, CX
	JMP  four

one:
	SUBQ $8, CX
	JLT  total
	DOT(0, Y0)
	ADDQ $32, DI
	ADDQ $32, SI
	JMP  one

total:
	VADDPS       Y1, Y0, Y0
	VADDPS       Y3, Y2, Y2
	VADDPS       Y2, Y0, Y0
	VEXTRACTF128 $1, Y0, X1
	VADDPS       X1, X0, X0
	VHADDPS      X0, X0, X0
	VHADDPS      X0, X0, X0
	VMOVSS       X0, ret+48(FP)
	DONE

#define ROW24(from, a, b, c) \
	VBROADCASTSS from, Y15; \
	VFMADD231PS  Y12, Y15, a; \
	VFMADD231PS  Y13, Y15, b; \
	VFMADD231PS  Y14, Y15, c

#define STORE24(a, b, c) \
	VMOVUPS a, (DI); \
	VMOVUPS b, 32(DI); \
	VMOVUPS c, 64(DI); \
	ADDQ    R8, DI

TEXT ·tile4x24(SB), NOSPLIT, $0-56
	MOVQ c+0(FP), DI
	MOVQ a+8(FP), AX
	MOVQ b+16(FP), BX
	MOVQ inner+24(FP), CX
	MOVQ width+32(FP), R8
	MOVQ rowStep+40(FP), R9
	MOVQ columnStep+48(FP), R10
	LEAQ (R9)(R9*2), R11
	ZERO4(Y0, Y1, Y2, Y3)
	ZERO4(Y4, Y5, Y6, Y7)
	ZERO4(Y8, Y9, Y10, Y11)

loop:
	VMOVUPS (BX), Y12
	VMOVUPS 32(BX), Y13
	VMOVUPS 64(BX), Y14
	ROW24((AX), Y0, Y1, Y2)
	ROW24((AX)(R9*1), Y3, Y4, Y5)
	ROW24((AX)(R9*2), Y6, Y7, Y8)
	ROW24((AX)(R11*1), Y9, Y10, Y11)
	ADDQ    R10, AX
	ADDQ    R8, BX
	DECQ    CX
	JGT     loop
	STORE24(Y0, Y1, Y2)
	STORE24(Y3, Y4, Y5)
	STORE24(Y6, Y7, Y8)
	STORE24(Y9, Y10, Y11)
	DONE

#define ROW8(from, sum) \
	VBROADCASTSS from, Y15; \
	VFMADD231PS  Y12, Y15, sum

#define ROWS8(from, a, b, c, d) \
	ROW8((from), a); \
	ROW8((from)(R9*1), b); \
	ROW8((from)(R9*2), c); \
	ROW8((from)(R11*1), d); \
	ADDQ R10, from

#define STORE8(a, b) \
	VMOVUPS a, (DI); \
	VMOVUPS b, (DI)(R8*1); \
	LEAQ    (DI)(R8*2), DI

TEXT ·tile8x8(SB), NOSPLIT, $0-56
	MOVQ c+0(FP), DI
	MOVQ a+8(FP), AX
	MOVQ b+16(FP), BX
	MOVQ inner+24(FP), CX
	MOVQ width+32(FP), R8
	MOVQ rowStep+40(FP), R9
	MOVQ columnStep+48(FP), R10
	LEAQ (R9)(R9*2), R11
	LEAQ (AX)(R9*4), DX
	ZERO4(Y0, Y1, Y2, Y3)
	ZERO4(Y4, Y5, Y6, Y7)

loop:
	VMOVUPS (BX), Y12
	ROWS8(AX, Y0, Y1, Y2, Y3)
	ROWS8(DX, Y4, Y5, Y6, Y7)
	ADDQ    R8, BX
	DECQ    CX
	JGT     loop
	STORE8(Y0, Y1)
	STORE8(Y2, Y3)
	STORE8(Y4, Y5)
	STORE8(Y6, Y7)
	DONE
