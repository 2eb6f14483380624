main:   li   a0, 8
        li   a7, 9
        ecall               # ALSO: this allocates block #1
        mv   s0, a0
next:   sw   zero, 0(s0)    # HERE: at offset 8, past the end of block #1
        addi s0, s0, 4      # CAUSE: this moves s0
        j    next
