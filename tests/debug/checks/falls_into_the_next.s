main:   li   a0, 4
        call abs
        call negate
        li   a7, 10
        ecall
abs:    bltz a0, negate     # HERE: abs runs off its end with no `ret`, and on into negate
negate: neg  a0, a0
        ret
