# A loop that keeps its count in `gp`, and calls the system now and then.

        .globl _start
_start: li      gp, 200000000
        li      a7, 172
again:  add     t1, t1, gp
        andi    t0, gp, 1023
        bnez    t0, 1f
        ecall
1:      addi    gp, gp, -1
        bnez    gp, again
        li      a0, 0
        li      a7, 93
        ecall
