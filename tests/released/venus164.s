# rvkit: dialect venus164
        .globl  main
main:   la      a1, text
        li      a0, 4
        ecall
        li      a0, 3
        ret                     # to start-up code, whose exit call is Linux's
        .data
text:   .string "venus164\n"
