# Lets one text serve RV32 and RV64. XLEN is 32 or 64, and a register has W bytes.

        .equ    W, XLEN / 8

        .macro  by_width name, narrow, wide
        .macro  \name operands:vararg
        .if XLEN == 64
        \wide   \operands
        .else
        \narrow \operands
        .endif
        .endm
        .endm

        by_width lx, lw, ld             # a whole register
        by_width sx, sw, sd
        by_width lwz, lw, lwu           # 32 bits, extended with zeros
        by_width as_int, mv, sext.w     # the low 32 bits, extended with their sign
        by_width .xword, .word, .dword
