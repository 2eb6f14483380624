# Ripes has RARS's numbers for its calls, but spells and answers differently.
# rvkit: dialect ripes
        .data
line:   .zero   16
        .text
        li      a0, 42
        li      a7, 34
        jal     show
        li      a0, -2
        li      a7, 34
        jal     show
        li      a0, 5
        li      a7, 35
        jal     show
        li      a0, 0x3eaaaaab          # a third, as a float
        li      a7, 2
        jal     show
        li      a0, 0xcb189680
        li      a7, 2
        jal     show
        li      a0, 0xe9                # a character, not a byte
        li      a7, 11
        jal     show

        li      a0, 0x10500000
        li      a7, 214
        ecall
        li      t0, 0x104ffffc
        sw      a0, 0(t0)
        sw      t0, 0x400(zero)         # low addresses are memory
        li      t0, 0x100000
        sw      t0, 0(t0)
        li      a7, 1
        jal     show

        la      a1, line                # a read takes one line, whatever room it claims
        li      a2, 0x7fffffff
        li      a0, 0
        li      a7, 63
        ecall
        li      a7, 93
        ecall

show:   ecall
        li      a0, 10
        li      a7, 11
        ecall
        ret
