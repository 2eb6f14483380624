        .globl _start
_start: li   a0, 0
        li   a1, 1          # HERE: the program ran past its last instruction
