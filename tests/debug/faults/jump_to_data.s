        .data
table:  .word 0
        .text
main:   la   t0, table
        jalr t0             # HERE: which is data (table), not code
        li   a7, 10
        ecall
