# read_matrix(a0 = name) returns the matrix in that file, in a new block.

        .globl read_matrix
read_matrix:
        addi sp, sp, -32
        sw ra, 0(sp)
        sw s0, 4(sp)            # the file
        sw s1, 8(sp)            # the bytes of the elements
        sw s2, 12(sp)           # the matrix

        li a1, 0
        call fopen
        bltz a0, bad_file
        mv s0, a0
        addi a1, sp, 16
        li a2, 8
        call fread
        li t0, 8
        bne a0, t0, bad_file

        lw t0, 16(sp)
        lw t1, 20(sp)
        mul s1, t0, t1
        slli s1, s1, 2
        addi a0, s1, 8
        call malloc
        beqz a0, no_memory
        mv s2, a0
        lw t0, 16(sp)
        lw t1, 20(sp)
        sw t0, 0(s2)
        sw t1, 4(s2)

        mv a0, s0
        addi a1, s2, 8
        mv a2, s1
        call fread
        bne a0, s1, bad_file
        mv a0, s0
        call fclose
        bnez a0, bad_file

        mv a0, s2
        lw ra, 0(sp)
        lw s0, 4(sp)
        lw s1, 8(sp)
        lw s2, 12(sp)
        addi sp, sp, 32
        ret

no_memory:
        li a0, 2
        j exit
bad_file:
        li a0, 3
        j exit
