# classify(a0 = names of four files) reads the two layers and the input from the first three,
# writes the scores to the last, and returns the index of the best. It frees all that it allocates.

        .globl classify
classify:
        addi sp, sp, -32        # the five matrices are at 12(sp) to 28(sp)
        sw ra, 0(sp)
        sw s0, 4(sp)
        mv s0, a0

        lw a0, 0(s0)
        call read_matrix
        sw a0, 12(sp)
        lw a0, 4(s0)
        call read_matrix
        sw a0, 16(sp)
        lw a0, 8(s0)
        call read_matrix
        sw a0, 20(sp)

        mv a1, a0
        lw a0, 12(sp)
        call matmul
        sw a0, 24(sp)
        call elements
        call relu
        lw a0, 16(sp)
        lw a1, 24(sp)
        call matmul
        sw a0, 28(sp)

        mv a1, a0
        lw a0, 12(s0)
        call write_matrix
        lw a0, 28(sp)
        call elements
        call argmax
        sw a0, 8(sp)

        li s0, 12
release:
        add a0, sp, s0
        lw a0, 0(a0)
        call free
        addi s0, s0, 4
        li t0, 32
        blt s0, t0, release

        lw a0, 8(sp)
        lw ra, 0(sp)
        lw s0, 4(sp)
        addi sp, sp, 32
        ret

# elements(a0 = matrix) returns its words in a0, and their number in a1.
elements:
        lw t0, 0(a0)
        lw t1, 4(a0)
        mul a1, t0, t1
        addi a0, a0, 8
        ret
