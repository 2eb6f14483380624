# A routine that is rewritten between runs of a thousand turns.

        .globl _start
        .section .mixed, "awx"
_start: li      s0, 10000
        la      s1, patched
        li      s2, 1 << 20
again:  lw      t0, 0(s1)
        xor     t0, t0, s2
        sw      t0, 0(s1)
        fence.i
        li      t1, 1000
patched:
        addi    s3, s3, 2
        addi    t1, t1, -1
        bnez    t1, patched
        addi    s0, s0, -1
        bnez    s0, again
        li      a0, 0
        li      a7, 93
        ecall
