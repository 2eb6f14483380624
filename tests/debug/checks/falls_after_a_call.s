main:   call f
        call g
        li   a7, 10
        ecall
f:      call h              # CAUSE: this call is its last instruction
g:      ret
h:      ret                 # HERE: f runs off its end with no `ret`, and on into g
