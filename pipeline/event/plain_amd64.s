#include "go_asm.h"
#include "textflag.h"

// Both functions take 16 bytes at a time, with SSE2, which every amd64 has.

DATA spaces<>+0(SB)/8, $0x2020202020202020
DATA spaces<>+8(SB)/8, $0x2020202020202020
GLOBL spaces<>(SB), RODATA|NOPTR, $16
DATA quotes<>+0(SB)/8, $0x2222222222222222
DATA quotes<>+8(SB)/8, $0x2222222222222222
GLOBL quotes<>(SB), RODATA|NOPTR, $16
DATA backslashes<>+0(SB)/8, $0x5c5c5c5c5c5c5c5c
DATA backslashes<>+8(SB)/8, $0x5c5c5c5c5c5c5c5c
GLOBL backslashes<>(SB), RODATA|NOPTR, $16

#define CONSTANTS \
	MOVOU spaces<>(SB), X4; \
	MOVOU quotes<>(SB), X5; \
	MOVOU backslashes<>(SB), X6

// SPECIALS leaves in R a bit for each byte of X0 that is not plain. As signed bytes,
// both the control characters and all beyond ASCII are below the space.
#define SPECIALS(R) \
	MOVO X4, X1; \
	MOVO X5, X2; \
	PCMPGTB X0, X1; \
	PCMPEQB X0, X2; \
	PCMPEQB X6, X0; \
	POR X2, X1; \
	POR X0, X1; \
	PMOVMSKB X1, R

// Its loads are aligned, so they stay within the pages that s touches.
//
// func markSpecials(dst *byte, s string) (before, size int)
TEXT ·markSpecials(SB), NOSPLIT, $0-40
	MOVQ dst+0(FP), DI
	MOVQ s_base+8(FP), SI
	MOVQ s_len+16(FP), BX
	CONSTANTS
	MOVQ SI, CX
	ANDQ $15, CX
	MOVQ CX, before+24(FP)
	SUBQ CX, SI
	ADDQ CX, BX
	MOVQ $const_windowSize, CX
	CMPQ BX, CX
	CMOVQGT CX, BX
	XORL AX, AX

next:
	MOVO (SI)(AX*1), X0
	SPECIALS(DX)
	MOVW DX, (DI)
	ADDQ $2, DI
	ADDQ $16, AX
	CMPQ AX, BX
	JLT next
	MOVQ AX, size+32(FP)
	RET

// A load may go past the end of the string, but never into the next page: near the
// end of one, the last bytes are first moved to the stack.
//
// func copyPlain(dst *byte, s string) int
TEXT ·copyPlain(SB), NOSPLIT, $16-32
	MOVQ dst+0(FP), DI
	MOVQ s_base+8(FP), SI
	MOVQ s_len+16(FP), BX
	CONSTANTS
	XORL AX, AX

next:
	MOVQ BX, CX
	SUBQ AX, CX
	JLE all
	LEAQ (SI)(AX*1), R8
	MOVL R8, DX
	ANDL $4095, DX
	CMPL DX, $4080
	JA pageEnd

load:
	MOVOU (R8), X0
	MOVOU X0, (DI)(AX*1)
	SPECIALS(DX)
	ADDQ $16, AX
	TESTL DX, DX
	JZ next
	BSFL DX, DX
	LEAQ -16(AX)(DX*1), AX

all:
	CMPQ AX, BX
	CMOVQGT BX, AX
	MOVQ AX, ret+24(FP)
	RET

pageEnd:
	CMPQ CX, $16
	JGE load

move:
	MOVBLZX -1(R8)(CX*1), DX
	MOVB DX, -1(SP)(CX*1)
	DECQ CX
	JNZ move
	MOVQ SP, R8
	JMP load
