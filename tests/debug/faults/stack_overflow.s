main:   addi sp, sp, -1024
        sw   ra, 0(sp)      # HERE: a stack overflow
        call main
        li   a7, 10
        ecall
