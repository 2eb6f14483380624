# The parts of a conversion specification that `printf` and `scanf` share. Each routine takes the
# place in the format in a0, and returns the place after what it has read.

# Reads a decimal number into a1, which is 0 if there is none, and at most INT_MAX.
.section .text._libc_parse_count
_libc_parse_count:
    li      a1, 0
    li      t1, 10
1:  lbu     t0, 0(a0)
    addi    t0, t0, -'0'
    bltu    t0, t1, 2f
    ret
2:  addi    a0, a0, 1
    li      t2, 0x7fffffff / 10
    bgtu    a1, t2, 3f
    mul     a1, a1, t1
    add     a1, a1, t0
    srli    t2, a1, 31
    beqz    t2, 1b
3:  li      a1, 0x7fffffff
    j       1b

# Reads a length modifier into a1, which is the size of an `int` if there is none.
.section .text._libc_parse_length
_libc_parse_length:
    lbu     t1, 0(a0)
    li      a1, 4
    branch_if t1, 'd', 4f               # the commonest conversion
    li      a1, W | LONG
    li      t2, 8
    branch_if t1, 'l', 1f
    li      a1, 2
    li      t2, 1
    branch_if t1, 'h', 1f
    li      a1, W
    branch_if t1, 'z', 3f
    branch_if t1, 't', 3f
    li      a1, 8
    branch_if t1, 'j', 3f
    li      a1, 16
    branch_if t1, 'L', 3f
    li      a1, 4
    ret
1:  lbu     t0, 1(a0)
    bne     t0, t1, 3f
    mv      a1, t2                      # the letter is doubled
    addi    a0, a0, 1
3:  addi    a0, a0, 1
4:  ret

# Whether the letter a0 converts a floating-point number.
.section .text._libc_is_float
_libc_is_float:
    ori     t1, a0, LOWER_CASE
    li      a0, 1
    branch_if t1, 'a', 1f
    addi    t1, t1, -'e'
    sltiu   a0, t1, 3                   # e, f or g
1:  ret

# Stores a2 at a0, in the type that the length modifier a1 gives. On RV32, a3 is its upper half.
.section .text._libc_store_integer
_libc_store_integer:
    andi    a1, a1, SIZE_MASK
    branch_unless a1, 4, 1f
    sw      a2, 0(a0)
    ret
1:  branch_unless a1, 2, 2f
    sh      a2, 0(a0)
    ret
2:  branch_unless a1, 1, 3f
    sb      a2, 0(a0)
    ret
3:  sx      a2, 0(a0)
    .if XLEN == 32
    sw      a3, 4(a0)
    .endif
    ret
