main:   li   t3, 5
        call f              # CAUSE: this call need not preserve
        mv   a0, t3         # ALSO: this copies t3
        li   a7, 1
        ecall               # HERE: t3 is used, through a copy in a0, but a call may have
        li   a7, 10
        ecall
f:      ret
