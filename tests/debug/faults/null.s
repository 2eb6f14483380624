main:   li   a0, 0          # CAUSE: this sets a0
        call first
        li   a7, 10
        ecall
first:  lw   a0, 8(a0)      # HERE: a load from 0x00000008, a null pointer plus 8
        ret
