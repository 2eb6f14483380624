# One block that grows, and is then given back and taken again.
        .globl _start
_start: li   a7, 214
        li   a0, 0
        ecall
        mv   s0, a0
        addi a0, s0, 16
        ecall
        addi a0, s0, 32
        ecall
        sw   zero, 28(s0)
        li   a0, 0
        ecall
        lw   t0, -4(a0)
        mv   a0, s0
        ecall
        addi a0, s0, 8
        ecall
        sw   zero, 4(s0)
        li   a0, 0
        li   a7, 93
        ecall
