# relu(a0 = array, a1 = length) replaces each negative word with 0.

        .globl relu
relu:   blez a1, empty
next:   lw t0, 0(a0)
        bgez t0, kept
        sw zero, 0(a0)
kept:   addi a0, a0, 4
        addi a1, a1, -1
        bnez a1, next
        ret

empty:  li a0, 1
        j exit
