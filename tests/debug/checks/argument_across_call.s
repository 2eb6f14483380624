main:   li   a0, 2
        li   a1, 3
        call pair
        add  a0, a0, a1     # a result
        call twice          # CAUSE: this call need not preserve
        add  a0, a0, a1     # HERE: a1 is used, but a call may have overwritten its value
        li   a7, 10
        ecall
pair:   bgez a1, done
        neg  a1, a1
done:   ret
twice:  add  a0, a0, a0
        ret
