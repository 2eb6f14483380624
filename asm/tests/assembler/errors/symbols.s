        .macro  go where
        j       \where
        .endm
loop:   j       lop
        call    lop
        go      helper
        lw      t0, sp
        beqz    a0, 2f
--- other.s
helper: ret
