# A loop and its arms, written with `jal` where `j` was meant.

        .globl _start
_start: li      s0, 100000000
again:  andi    t0, s0, 3
        beqz    t0, rarer
        addi    s1, s1, 1
        jal     next
rarer:  addi    s2, s2, 1
next:   addi    s0, s0, -1
        beqz    s0, done
        jal     again
done:
        li      a0, 0
        li      a7, 93
        ecall
