        .macro  bump reg, by:req
        addi    \reg, \reg, \by
again:
        .endm
        bump    t0, 1
        bump    t0, 5000
        bump    t0
        bump    t0, 1, 2
        .endif
        .rept   2
