main:   la   ra, back       # a call by hand
        j    f
back:   call g
        call h
        li   a7, 10
        ecall
f:      ret
g:      mv   s0, s0
        addi sp, sp, -4
        sw   ra, 0(sp)
        jal  on             # meant as a jump
on:     lw   ra, 0(sp)
        addi sp, sp, 4
        ret
h:      mv   t0, ra         # returns through another register
        jr   t0
