# A heap that grows by 64 KiB, is touched, and shrinks again.

        .globl _start
_start: li      a0, 0
        li      a7, 214
        ecall
        mv      s1, a0
        li      s0, 200000
        li      s2, 1 << 16
again:  add     a0, s1, s2
        ecall
        sw      s0, 8(s1)
        mv      a0, s1
        ecall
        addi    s0, s0, -1
        bnez    s0, again
        li      a0, 0
        li      a7, 93
        ecall
