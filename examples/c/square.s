# Reads a number with scanf, and prints its square with printf.

        .section .rodata
number: .string "%d"
answer: .string "%d squared is %d\n"

        .text
        .globl  main
main:
        addi    sp, sp, -16
        sw      ra, 12(sp)
        la      a0, number
        mv      a1, sp
        call    scanf
        la      a0, answer
        lw      a1, 0(sp)
        mul     a2, a1, a1
        call    printf
        lw      ra, 12(sp)
        addi    sp, sp, 16
        li      a0, 0
        ret
