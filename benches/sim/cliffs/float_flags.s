# Comparisons that save and restore the flags, as a C library's do.

        .globl _start
_start: li      s0, 10000000
        fcvt.d.w ft0, s0
again:  fcvt.d.w ft1, s0
        frflags t0
        flt.d   t1, ft1, ft0
        fsflags t0
        frrm    t2
        addi    s0, s0, -1
        bnez    s0, again
        li      a0, 0
        li      a7, 93
        ecall
