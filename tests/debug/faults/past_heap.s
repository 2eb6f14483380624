        .globl _start
_start: li   a7, 214
        li   a0, 0
        ecall
        mv   s0, a0
        addi a0, a0, 16
        ecall               # ALSO: this allocates block #1
fill:   sw   zero, 0(s0)    # HERE: past the end of the heap
        addi s0, s0, 1024
        j    fill
