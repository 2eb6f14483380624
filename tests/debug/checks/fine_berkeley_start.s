# rvkit: dialect venus164
        .globl main
main:   addi s11, s11, 64
        li   a0, 10
        ecall
