main:   lw   a0, 4(s2)      # HERE: s2 is used, but its value was never set
        li   a7, 10
        ecall
