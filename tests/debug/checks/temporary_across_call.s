main:   li   t2, 3
again:  call f              # CAUSE: this call need not preserve
        addi t2, t2, -1     # HERE: t2 is used, but a call may have overwritten its value
        bnez t2, again
        li   a7, 10
        ecall
f:      ret
