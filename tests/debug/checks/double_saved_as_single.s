main:   li       t0, 3
        fcvt.d.w fs1, t0
        call     f
        li       a7, 10
        ecall
f:      addi     sp, sp, -4
        fsw      fs1, 0(sp)
        flw      fs1, 0(sp)     # CAUSE: fs1 was saved, but this last write does not restore it
        addi     sp, sp, 4
        ret                     # HERE: f returns with fs1 =
