# Doubles and 64-bit pointers go through the heap and the stack. The last sum adds a register that was
# never set.
        .attribute arch, "rv64gc"
main:   li       a0, 64
        li       a7, 9
        ecall
        mv       s0, a0
        li       s1, 8
        fcvt.d.w fs0, zero
fill:   fcvt.d.w ft0, s1
        fsd      ft0, 0(a0)
        addi     a0, a0, 8
        addiw    s1, s1, -1
        bnez     s1, fill
        li       s1, 8
sum:    mv       a0, s0
        call     square
        fadd.d   fs0, fs0, fa0
        addi     s0, s0, 8
        addiw    s1, s1, -1
        bnez     s1, sum
        fmadd.d  fs0, fs0, fs0, ft7
        li       a7, 10
        ecall

square: addi     sp, sp, -16
        sd       a0, 8(sp)
        fsd      fs1, 0(sp)
        ld       t0, 8(sp)
        fld      fs1, 0(t0)
        fmul.d   fa0, fs1, fs1
        fld      fs1, 0(sp)
        addi     sp, sp, 16
        ret
