main:   li   a0, 8
        li   a7, 9
        ecall               # CAUSE: this allocates block #1
        li   t0, 65
        sb   t0, 0(a0)
        li   a7, 4
        ecall               # HERE: which nothing has written
        li   a7, 10
        ecall
