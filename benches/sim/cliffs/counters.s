# A loop that reads the counters.

        .globl _start
_start: li      s0, 5000000
again:  rdcycle t0
        rdinstret t1
        add     t2, t0, t1
        addi    s0, s0, -1
        bnez    s0, again
        li      a0, 0
        li      a7, 93
        ecall
