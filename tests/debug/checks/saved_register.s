main:   li   s1, 5
        call f
        li   a7, 10
        ecall
f:      li   s1, 6          # CAUSE: this changes s1, which was never saved
        ret                 # HERE: f returns with s1 = 6, but its caller left 5 there
