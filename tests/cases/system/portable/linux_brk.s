# What brk gives back reads as zero when it is taken again, and past the break is a fault.
        .globl  _start
        .data
        .word   1
        .text
_start: li      a0, 0
        li      a7, 214
        ecall
        mv      s0, a0
        addi    a0, s0, 64
        ecall
        sw      s0, 32(s0)
        addi    a0, s0, 16
        ecall
        addi    a0, s0, 64
        ecall
        lw      s1, 32(s0)
        li      a0, 1                   # a bad buffer is an error, not a fault
        li      a1, 16
        li      a2, 4
        li      a7, 64
        ecall
        addi    a0, a0, 14
        or      a0, a0, s1
        bnez    a0, 1f
        li      t0, 1 << 25
        add     t0, t0, s0
        sw      zero, 0(t0)
1:      li      a7, 93
        ecall
