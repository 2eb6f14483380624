# riscemu's `div` and `rem` round down, and a division by zero ends the run.
# rvkit: dialect riscemu
main:   li      t0, -7
        li      t1, 2
        div     a0, t0, t1              ; -4
        rem     a1, t0, t1              ; 1
        div     a2, t1, t0              ; -1
        rem     a3, t1, t0              ; -5
        divu    a4, t0, t1
        remu    a5, t0, t1
        div     zero, zero, t1
        slli    a0, a0, 2
        add     a0, a0, a1
        add     a0, a0, a2
        add     a0, a0, a3
        addi    a0, a0, 86              ; `A`
        sb      a0, -1(sp)
        li      a0, 1
        addi    a1, sp, -1
        li      a2, 1
        li      a7, SCALL_WRITE
        scall
        divu    a0, t0, zero
