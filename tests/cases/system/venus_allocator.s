# Venus's malloc, calloc, realloc and free. Freeing twice is a fault.
        .text
        li      a6, 1
        li      a1, 8
        jal     allocate
        li      t0, 7
        sw      t0, 4(a0)
        mv      s0, a0
        li      a6, 3                   # realloc keeps the contents
        mv      a1, s0
        li      a2, 64
        jal     allocate
        mv      s1, a0
        lw      a0, 4(s1)
        jal     print
        li      a6, 2                   # calloc reuses the first block, and clears it
        li      a1, 2
        li      a2, 4
        jal     allocate
        lw      t0, 4(a0)
        sub     a0, a0, s0
        or      a0, a0, t0
        jal     print
        li      a6, 4
        mv      a1, s1
        jal     allocate
        li      a6, 5                   # one block is live
        jal     allocate
        jal     print
        li      a6, 1                   # too large
        li      a1, -16
        jal     allocate
        jal     print
        li      a6, 4
        mv      a1, s1
allocate:
        li      a0, 0x3cc
        ecall
        ret
print:  mv      a1, a0
        li      a0, 1
        ecall
        ret
