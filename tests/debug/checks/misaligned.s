        .data
table:  .word 1, 2, 3
        .text
        .globl _start
_start: la   t0, table
        li   t1, 1
        add  t0, t0, t1     # CAUSE: this sets t0
        lw   a0, 0(t0)      # HERE: which is misaligned: it is no multiple of 4
        li   a7, 93
        ecall
