main:   li   a1, 24
        li   a0, 0x3CC
        li   a6, 1
        ecall               # HERE: a block of 24 bytes is never freed
        li   a0, 10
        ecall
