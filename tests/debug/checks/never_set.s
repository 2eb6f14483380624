main:   mv   t1, t0
        addi t1, t1, 1      # HERE: t1 is used, but its value was never set
        li   a7, 10
        ecall
