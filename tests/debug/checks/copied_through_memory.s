main:   addi sp, sp, -4
        li   t4, 1
        call f              # CAUSE: this call need not preserve
        sw   t4, 0(sp)      # ALSO: this copies t4
        lw   s0, 0(sp)
        mv   s1, s0
        bnez s1, main       # HERE: t4 is used, through a copy in s1
f:      ret
