main:   addi sp, sp, -8     # CAUSE: this is the routine's last change of sp
        sw   zero, -4(sp)   # HERE: a store of 4 bytes to sp-4, below the stack pointer
        li   a7, 10
        ecall
