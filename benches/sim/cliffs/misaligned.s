# Words that straddle one another, and sometimes two pages.

        .globl _start
_start: li      s0, 100000000
        la      s1, buffer
        li      s2, 8191
again:  and     t0, s0, s2
        add     t0, t0, s1
        lw      t1, 0(t0)
        add     t2, t2, t1
        addi    s0, s0, -1
        bnez    s0, again
        li      a0, 0
        li      a7, 93
        ecall

        .bss
buffer: .space  8200
