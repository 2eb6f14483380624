        .data
items:  .word 1, 2, 3, 4
        .text
        .globl _start
_start: la   a0, items
        vsetivli t0, 4, e32, m1, ta, ma
        vle32.v v1, (a0)
        vmul.vv v2, v1, v1
        lw   t1, 0(a0)
        add  t1, t1, t1
        vse32.v v2, (a0)
        li   a7, 93
        ecall
