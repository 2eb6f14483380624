        .globl _start
_start: li   a0, 4
        call alloc          # CAUSE: this allocates block #1
        mv   s0, a0
        li   a0, 4
        call alloc
        sh   zero, 3(s0)    # HERE: a store of 2 bytes at offset 3, past the end of block #1
        li   a0, 0
        li   a7, 93
        ecall
alloc:  mv   t1, a0
        li   a7, 214
        li   a0, 0
        ecall
        mv   t2, a0
        add  a0, t1, t2
        ecall
        mv   a0, t2
        ret
