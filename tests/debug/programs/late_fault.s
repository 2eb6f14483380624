        .globl _start
_start: call outer
outer:  .cfi_startproc
        addi sp, sp, -16
        .cfi_def_cfa_offset 16
        sw   ra, 12(sp)
        .cfi_offset ra, -4
        call inner
        .cfi_endproc
inner:  .cfi_startproc
        li   t0, 11000000
wait:   addi t0, t0, -1
        bnez t0, wait
        lw   t0, 0(t0)
        .cfi_endproc
