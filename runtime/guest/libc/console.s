# The library's way to the standard streams: by system calls, or if HOSTED by the C library that is
# linked beside it, whose buffers would otherwise put the two out of order.

# Reads at most a1 bytes of standard input to a0. Returns how many, which is 0 or less at the end.
.section .text._libc_read
_libc_read:
    .if HOSTED
    enter   0, ra, s0
    mv      s0, a0
    call    getchar
    sb      a0, 0(s0)
    slti    a0, a0, 0
    xori    a0, a0, 1
    leave   ra, s0
    .else
    mv      a2, a1
    mv      a1, a0
    li      a0, STDIN
    li      a7, READ
    ecall
    .endif
    ret

# Writes all a2 bytes at a1 to the descriptor a0. Returns 0 or EOF.
.section .text._libc_write
_libc_write:
    beqz    a2, 2f
    .if HOSTED
    branch_unless a0, STDOUT, 5f
    enter   0, ra, s0, s1
    mv      s0, a1
    add     s1, a1, a2
4:  lbu     a0, 0(s0)
    call    putchar
    addi    s0, s0, 1
    bne     s0, s1, 4b
    leave   ra, s0, s1
    bltz    a0, 3f
    j       2f
    .endif
5:  mv      t0, a0
    li      a7, WRITE
1:  mv      a0, t0
    ecall
    blez    a0, 3f
    add     a1, a1, a0
    sub     a2, a2, a0
    bnez    a2, 1b
2:  li      a0, 0
    ret
3:  li      a0, EOF
    ret

# Writes the byte a0 to the descriptor a1. Returns it, or EOF.
.section .text._libc_write_byte
_libc_write_byte:
    enter   1, ra
    sb      a0, 0(sp)
    mv      a0, a1
    mv      a1, sp
    li      a2, 1
    jal     _libc_write
    lbu     t0, 0(sp)
    or      a0, a0, t0
    leave   ra
    ret
