main:   li       t0, 3
        fcvt.s.w fs0, t0
        call     f
        li       a7, 10
        ecall
f:      fadd.s   fs0, fs0, fs0  # CAUSE: this changes fs0, which was never saved
        ret                     # HERE: f returns with fs0 = 6.0, but its caller left 3.0 there
