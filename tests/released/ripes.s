# rvkit: dialect ripes
        la      a0, text
        li      a7, 4
        ecall
        li      a0, 3
        li      a7, 93
        ecall
        .data
text:   .string "ripes\n"
