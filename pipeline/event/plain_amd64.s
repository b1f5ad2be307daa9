#include "go_asm.h"
#include "textflag.h"

// These functions take 16 bytes at a time, with SSE2, which every amd64 has.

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

// COPY_ALL copies BX bytes from SI to DI, and advances DI. It jumps to done if they are not all
// plain. Near the end of a page, the last ones are moved singly, and loaded from their copy.
#define COPY_ALL(WHOLE, REST, MOVE, LOAD, END) \
WHOLE: \
	CMPQ BX, $16; \
	JLT REST; \
	MOVOU (SI), X0; \
	MOVOU X0, (DI); \
	SPECIALS(DX); \
	TESTL DX, DX; \
	JNZ done; \
	ADDQ $16, SI; \
	ADDQ $16, DI; \
	SUBQ $16, BX; \
	JMP WHOLE; \
REST: \
	TESTQ BX, BX; \
	JZ END; \
	MOVL SI, DX; \
	ANDL $4095, DX; \
	CMPL DX, $4080; \
	JLS LOAD; \
	MOVQ BX, CX; \
MOVE: \
	MOVBLZX -1(SI)(CX*1), DX; \
	MOVB DX, -1(DI)(CX*1); \
	DECQ CX; \
	JNZ MOVE; \
	MOVQ DI, SI; \
LOAD: \
	MOVOU (SI), X0; \
	MOVOU X0, (DI); \
	SPECIALS(DX); \
	BTSL BX, DX; \
	BSFL DX, DX; \
	CMPL DX, BX; \
	JNE done; \
	ADDQ BX, DI; \
END:

// func copyPlainFields(room []byte, fields []Field) (copied, size int, named bool)
TEXT ·copyPlainFields(SB), NOSPLIT, $0-65
	MOVQ room_base+0(FP), DI
	MOVQ room_len+8(FP), R10
	MOVQ fields_base+24(FP), R11
	MOVQ fields_len+32(FP), R12
	CONSTANTS
	LEAQ -const_fieldSlack(DI)(R10*1), R10 // where a name or value must end by
	LEAQ ·scalarTags(SB), R13
	MOVQ DI, R8                            // the end of what counts
	XORL AX, AX

field:
	XORL R9, R9
	CMPQ AX, R12
	JGE done
	MOVQ Field_Name(R11), SI
	MOVQ (Field_Name+8)(R11), BX
	LEAQ (DI)(BX*1), DX
	CMPQ DX, R10
	JGT done
	MOVW $0x222c, (DI) // ,"
	ADDQ $2, DI
	COPY_ALL(name, nameRest, nameMove, nameLoad, nameEnd)
	MOVL $0x223a22, (DI) // ":"
	LEAQ 2(DI), R8
	ADDQ $3, DI
	INCL R9

	// As Value.Kind does.
	MOVQ (Field_Value+Value_ptr)(R11), SI
	MOVQ SI, DX
	SUBQ R13, DX
	CMPQ DX, $const_KindFloat
	JLS done
	MOVQ (Field_Value+Value_bits)(R11), BX
	MOVQ BX, DX
	SHRQ $const_kindShift, DX
	CMPL DX, $const_KindString
	JNE done
	SHLQ $(64-const_kindShift), BX
	SHRQ $(64-const_kindShift), BX
	LEAQ (DI)(BX*1), DX
	CMPQ DX, R10
	JGT done
	COPY_ALL(text, textRest, textMove, textLoad, textEnd)
	MOVB $0x22, (DI)
	INCQ DI
	MOVQ DI, R8
	INCQ AX
	ADDQ $Field__size, R11
	JMP field

done:
	SUBQ room_base+0(FP), R8
	MOVQ AX, copied+48(FP)
	MOVQ R8, size+56(FP)
	MOVB R9, named+64(FP)
	RET
