# Written for RARS, whose call numbers rvkit recognises with no flag.
# Reads n, and prints n! by recursion.

        .text
main:
        li      a7, 5           # read an integer
        ecall
        call    factorial
        li      a7, 1           # print an integer
        ecall
        li      a0, '\n'
        li      a7, 11          # print a character
        ecall
        li      a7, 10          # exit
        ecall

factorial:
        bgtz    a0, recur
        li      a0, 1
        ret
recur:
        addi    sp, sp, -16
        sw      ra, 12(sp)
        sw      s0, 8(sp)
        mv      s0, a0
        addi    a0, a0, -1
        call    factorial
        mul     a0, a0, s0
        lw      s0, 8(sp)
        lw      ra, 12(sp)
        addi    sp, sp, 16
        ret
