main:   call f
        li   a7, 10
        ecall
f:      li   s0, 1          # CAUSE: this changes s0
        mv   t0, ra
        jalr t0             # HERE: f returns with s0 = 1
