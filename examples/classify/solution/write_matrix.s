# write_matrix(a0 = name, a1 = matrix) saves the matrix in that file.

        .globl write_matrix
write_matrix:
        addi sp, sp, -16
        sw ra, 0(sp)
        sw s0, 4(sp)            # the matrix, and then its bytes
        sw s1, 8(sp)            # the file
        mv s0, a1

        li a1, 1
        call fopen
        bltz a0, bad_file
        mv s1, a0
        mv a1, s0
        lw t0, 0(s0)
        lw t1, 4(s0)
        mul s0, t0, t1
        slli s0, s0, 2
        addi s0, s0, 8
        mv a2, s0
        call fwrite
        bne a0, s0, bad_file
        mv a0, s1
        call fclose
        bnez a0, bad_file

        lw ra, 0(sp)
        lw s0, 4(sp)
        lw s1, 8(sp)
        addi sp, sp, 16
        ret

bad_file:
        li a0, 3
        j exit
