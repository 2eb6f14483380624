# Data that lies between two routines, in a segment that is both written and run.

        .globl _start
        .section .mixed, "awx"
_start: li      s0, 50000000
        la      s1, counts
again:  andi    t0, s0, 15
        slli    t0, t0, 2
        add     t0, t0, s1
        call    count
        addi    s0, s0, -1
        bnez    s0, again
        li      a0, 0
        li      a7, 93
        ecall

        .balign 4096
counts: .space  4096

count:  lw      t1, 0(t0)
        addi    t1, t1, 1
        sw      t1, 0(t0)
        ret
