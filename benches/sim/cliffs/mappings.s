# Memory that is mapped, touched at both ends and unmapped, at many sizes.

        .globl _start
_start: li      s0, 50000
again:  andi    s1, s0, 31
        addi    s1, s1, 1
        slli    s1, s1, 12
        li      a0, 0
        mv      a1, s1
        li      a2, 3
        li      a3, 0x22
        li      a4, -1
        li      a5, 0
        li      a7, 222
        ecall
        add     t0, a0, s1
        sw      s0, 0(a0)
        sw      s0, -4(t0)
        li      a7, 215
        ecall
        addi    s0, s0, -1
        bnez    s0, again
        li      a0, 0
        li      a7, 93
        ecall
