# Adds up an array, and prints the total.

        .data
numbers: .word  3, 1, 4, 1, 5, 9, 2, 6
message: .string "The sum is "

        .text
main:   la      t0, numbers     # t0 points at the next number
        li      t1, 8           # t1 numbers are left
        li      s0, 0           # s0 is the sum so far
loop:   lw      t2, 0(t0)
        add     s0, s0, t2
        addi    t0, t0, 4
        addi    t1, t1, -1
        bnez    t1, loop

        la      a0, message
        li      a7, 4           # print a string
        ecall
        mv      a0, s0
        li      a7, 1           # print an integer
        ecall
        li      a7, 10          # exit
        ecall
