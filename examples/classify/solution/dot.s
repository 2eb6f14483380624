# dot(a0 = u, a1 = v, a2 = length, a3 = stride of v) returns the dot product.

        .globl dot
dot:    blez a2, empty
        slli a3, a3, 2
        li t0, 0
next:   lw t1, 0(a0)
        lw t2, 0(a1)
        mul t1, t1, t2
        add t0, t0, t1
        addi a0, a0, 4
        add a1, a1, a3
        addi a2, a2, -1
        bnez a2, next
        mv a0, t0
        ret

empty:  li a0, 1
        j exit
