# Allocates three blocks from one line, and overruns the second.
main:   li   s0, 3
more:   mv   s2, s1
        mv   s1, a0
        li   a0, 8
        li   a7, 9
        ecall
        addi s0, s0, -1
        bnez s0, more
        sw   zero, 8(s1)
