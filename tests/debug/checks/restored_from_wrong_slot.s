main:   li   s0, 1
        li   s1, 2
        call f
        li   a7, 10
        ecall
f:      addi sp, sp, -8
        sw   s0, 0(sp)
        sw   s1, 4(sp)
        li   s0, 9
        lw   s0, 4(sp)      # CAUSE: s0 was saved, but this last write does not restore it
        addi sp, sp, 8
        ret                 # HERE: f returns with s0 = 2, but its caller left 1 there
