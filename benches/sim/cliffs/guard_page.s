# A plain loop, in a program that has a page with no permissions.

        .globl _start
_start: li      a0, 0
        li      a1, 4096
        li      a2, 0
        li      a3, 0x22
        li      a4, -1
        li      a5, 0
        li      a7, 222
        ecall
        li      s0, 200000000
again:  add     t0, t0, s0
        xor     t1, t1, t0
        addi    s0, s0, -1
        bnez    s0, again
        li      a0, 0
        li      a7, 93
        ecall
