main:   li   a0, 4
        call double
        li   a7, 10
        ecall
double: slli a0, a0, 1      # HERE: double runs off its end with no `ret`
