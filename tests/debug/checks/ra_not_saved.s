main:   call f
        li   a7, 10
        ecall
f:      call g              # CAUSE: this call overwrites ra
        ret                 # HERE: and not to its caller at line 1
g:      ret
