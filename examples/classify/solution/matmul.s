# matmul(a0 = left, a1 = right) returns their product, in a new block. A matrix is its number of
# rows, its number of columns, and then its words row by row.

        .globl matmul
matmul: lw t0, 4(a0)
        lw t1, 0(a1)
        bne t0, t1, misfit
        addi sp, sp, -32
        sw ra, 0(sp)
        sw s0, 4(sp)            # the row of the left matrix
        sw s1, 8(sp)            # the right matrix
        sw s2, 12(sp)           # the rows that are left
        sw s3, 16(sp)           # the column
        sw s4, 20(sp)           # where the next word goes
        addi s0, a0, 8
        mv s1, a1
        lw s2, 0(a0)

        lw t0, 4(s1)
        mul a0, s2, t0
        slli a0, a0, 2
        addi a0, a0, 8
        call malloc
        beqz a0, no_memory
        sw a0, 24(sp)
        lw t0, 4(s1)
        sw s2, 0(a0)
        sw t0, 4(a0)
        addi s4, a0, 8

row:    li s3, 0
column: mv a0, s0
        slli a1, s3, 2
        add a1, a1, s1
        addi a1, a1, 8
        lw a2, 0(s1)
        lw a3, 4(s1)
        call dot
        sw a0, 0(s4)
        addi s4, s4, 4
        addi s3, s3, 1
        lw t0, 4(s1)
        blt s3, t0, column
        lw t0, 0(s1)
        slli t0, t0, 2
        add s0, s0, t0
        addi s2, s2, -1
        bnez s2, row

        lw a0, 24(sp)
        lw ra, 0(sp)
        lw s0, 4(sp)
        lw s1, 8(sp)
        lw s2, 12(sp)
        lw s3, 16(sp)
        lw s4, 20(sp)
        addi sp, sp, 32
        ret

misfit: li a0, 1
        j exit
no_memory:
        li a0, 2
        j exit
