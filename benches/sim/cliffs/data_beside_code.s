# A variable in the same page as the loop that writes it.

        .globl _start
        .section .mixed, "awx"
_start: li      s0, 200000
        la      s1, total
        j       again
total:  .word   0
again:  lw      t0, 0(s1)
        add     t0, t0, s0
        sw      t0, 0(s1)
        addi    s0, s0, -1
        bnez    s0, again
        li      a0, 0
        li      a7, 93
        ecall
