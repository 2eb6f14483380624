# Recursion 300,000 calls deep, which is not a tail call.

        .globl _start
_start: li      s0, 200
again:  li      a0, 300000
        call    descend
        addi    s0, s0, -1
        bnez    s0, again
        li      a0, 0
        li      a7, 93
        ecall

descend:
        beqz    a0, 1f
        addi    sp, sp, -16
        sw      ra, 12(sp)
        addi    a0, a0, -1
        call    descend
        lw      ra, 12(sp)
        addi    sp, sp, 16
        addi    a0, a0, 3
1:      ret
