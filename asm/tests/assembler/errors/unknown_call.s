        lw      a0, 0(sp)
        ecall
