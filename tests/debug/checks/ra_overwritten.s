main:   call f
        li   a7, 10
        ecall
f:      addi sp, sp, -12
        sw   ra, 8(sp)
        li   t0, 64
        sw   t0, 8(sp)      # CAUSE: this store wrote the stack slot that ra is loaded from
        lw   ra, 8(sp)
        addi sp, sp, 12
        ret                 # HERE: f returns to 0x40
