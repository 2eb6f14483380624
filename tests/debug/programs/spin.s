        .data
clear:  .byte 27, 91, 50, 74, 0
        .text
main:   li   a7, 5
        ecall
        addi s0, a0, 1
        la   a0, clear
        li   a7, 4
        ecall
        mv   a0, s0
        li   a7, 1
        ecall
spin:   j    spin
