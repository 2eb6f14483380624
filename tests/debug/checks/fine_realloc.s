# What realloc copies stays set.
main:   li   a1, 4
        li   a0, 0x3CC
        li   a6, 1
        ecall
        sw   zero, 0(a0)
        mv   a1, a0
        li   a2, 64
        li   a0, 0x3CC
        li   a6, 3
        ecall
        lw   t0, 0(a0)
        add  t0, t0, a0
        sw   zero, 60(t0)
        mv   a1, a0
        li   a0, 0x3CC
        li   a6, 4
        ecall
        li   a0, 10
        ecall
