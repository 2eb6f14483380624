main:   call f
        li   a7, 10
        ecall
f:      addi sp, sp, -16
        sw   ra, 12(sp)
        call g
        lw   ra, 12(sp)
        addi sp, sp, 8      # CAUSE: this is its last change of sp
        ret                 # HERE: f returns with sp 8 bytes below where its caller left it
g:      addi sp, sp, -4
        addi sp, sp, 4
        ret
