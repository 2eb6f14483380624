main:   mv   t1, t0         # CAUSE: this copies t0
        addi t1, t1, 1      # HERE: t0 is used, through a copy in t1, but its value was never set
        li   a7, 10
        ecall
