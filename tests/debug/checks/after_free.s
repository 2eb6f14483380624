main:   li   a1, 8
        li   a0, 0x3CC
        li   a6, 1
        ecall
        mv   a1, a0
        sw   zero, 0(a1)
        li   a0, 0x3CC
        li   a6, 4
        ecall               # CAUSE: this frees block #1, allocated at line 4
        lw   t0, 0(a1)      # HERE: a load of 4 bytes from block #1, which was freed
        li   a0, 10
        ecall
