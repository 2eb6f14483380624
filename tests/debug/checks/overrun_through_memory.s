# The pointer keeps its block on its way through memory, and lands inside the next block.
        .data
first:  .word 0
        .text
main:   li   a0, 8
        li   a7, 9
        ecall               # ALSO: this allocates block #1
        sw   a0, first, t0
        li   a0, 8
        ecall
        lw   t1, first
        li   t2, 8
        add  t1, t2, t1     # CAUSE: this moves t1
        sw   zero, 0(t1)    # HERE: a store of 4 bytes at offset 8, past the end of block #1
        li   a7, 10
        ecall
