main:   li   a0, 4
        li   a7, 9
        ecall
        sb   zero, 0(a0)
        lbu  t0, 0(a0)
        addi t0, t0, 1
        lbu  a0, 1(a0)      # CAUSE: this loads heap memory that nothing has written
        li   a7, 1
        ecall               # HERE: a0 is used, but its value comes from uninitialised heap
        li   a7, 10
        ecall
