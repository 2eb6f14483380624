        .globl _start
_start: li   a0, 1
        ebreak
        addi a0, a0, 1
        ebreak
        li   a7, 93
        ecall
