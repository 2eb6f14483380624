# Two coroutines that switch with `jalr`, and so never return.

        .globl _start
_start: li      s0, 30000000
        la      ra, other
again:  addi    s1, s1, 1
        jalr    t0, ra
        addi    s0, s0, -1
        bnez    s0, again
        li      a0, 0
        li      a7, 93
        ecall

other:  addi    s2, s2, 2
        jalr    ra, t0
        j       other
