# argmax(a0 = array, a1 = length) returns the index of the first greatest word.

        .globl argmax
argmax: blez a1, empty
        li t0, 0                # the index
        li t1, 0                # the best index
        lw t2, 0(a0)            # the best word
next:   lw t3, 0(a0)
        ble t3, t2, kept
        mv t1, t0
        mv t2, t3
kept:   addi a0, a0, 4
        addi t0, t0, 1
        blt t0, a1, next
        mv a0, t1
        ret

empty:  li a0, 1
        j exit
