# A register that was never set may be saved as a single, and a result comes back in fa0.
main:   call     f
        fadd.s   fa0, fa0, fa0
        li       a7, 10
        ecall
f:      addi     sp, sp, -4
        fsw      fs0, 0(sp)
        fcvt.s.w fs0, sp
        fmv.s    fa0, fs0
        flw      fs0, 0(sp)
        addi     sp, sp, 4
        ret
