# Exact arithmetic for converting numbers, with integer instructions alone.
#
# A number is a run of bytes from a0 up to a1, each one digit in the base a2. The first is the most
# significant and is never 0, so zero has no digits. A number grows towards lower addresses. Where
# its point lies is the caller's business.

.section .bss._libc_digits
_libc_digits:
    .zero   2 * MAX_DIGITS

# Multiplies a number by a3 and adds a4. The base times a3 must fit a register. Keeps a1 to a3.
.section .text._libc_multiply_add
_libc_multiply_add:
    mv      t0, a1
    beq     t0, a0, 3f
1:  addi    t0, t0, -1
    lbu     t1, 0(t0)
    mul     t1, t1, a3
    add     t1, t1, a4
    divu    a4, t1, a2
    remu    t1, t1, a2
    sb      t1, 0(t0)
    bne     t0, a0, 1b
    j       3f
2:  addi    a0, a0, -1
    remu    t1, a4, a2
    divu    a4, a4, a2
    sb      t1, 0(a0)
3:  bnez    a4, 2b
    ret

# Drops the zeros at the end of a number. It changes only a1 and t0.
.section .text._libc_trim
_libc_trim:
1:  beq     a1, a0, 2f
    lbu     t0, -1(a1)
    bnez    t0, 2f
    addi    a1, a1, -1
    j       1b
2:  ret

# Multiplies a decimal number by 2 to the power a2, and trims it. To halve is to multiply by 5 and
# move the point, so for a negative power the caller moves the point that many places to the left.
.section .text._libc_scale
_libc_scale:
    enter   0, ra, s0, s1, s2
    mv      s0, a2                      # how many factors are left
    li      s1, 2
    bgez    s0, 1f
    neg     s0, s0
    li      s1, 5
1:  li      s2, (1 << (XLEN - 4)) / 5   # so that a digit's product fits a register
    j       4f
2:  li      a3, 1
3:  mul     a3, a3, s1
    addi    s0, s0, -1
    sltu    t0, a3, s2
    snez    t1, s0
    and     t0, t0, t1
    bnez    t0, 3b
    li      a2, 10
    li      a4, 0
    jal     _libc_multiply_add
4:  jal     _libc_trim
    beq     a0, a1, 5f
    bnez    s0, 2b
5:  leave   ra, s0, s1, s2
    ret

# Rounds a number to its first a3 digits, a tie to even, and trims it. a3 may be negative.
.section .text._libc_round
_libc_round:
    enter   0, ra
    jal     _libc_trim
    sub     t0, a1, a0
    bge     a3, t0, 3f
    addi    t2, a1, -1                  # the last digit, which is not 0
    mv      a1, a0
    bltz    a3, 3f
    add     a1, a0, a3
    lbu     t0, 0(a1)
    slli    t0, t0, 1
    bltu    t0, a2, 2f
    bgtu    t0, a2, 1f
    bne     a1, t2, 1f
    beqz    a3, 2f
    lbu     t0, -1(a1)
    andi    t0, t0, 1
    beqz    t0, 2f
1:  li      a3, 1
    li      a4, 1
    jal     _libc_multiply_add
2:  jal     _libc_trim
3:  leave   ra
    ret

# Turns a number's digits into characters, with letters of the same case as a2. Keeps a0 and a1.
.section .text._libc_spell
_libc_spell:
    beq     a0, a1, 3f
    mv      t0, a0
    li      t2, 10
1:  lbu     t1, 0(t0)
    bltu    t1, t2, 2f
    andi    t3, a2, LOWER_CASE
    add     t1, t1, t3
    addi    t1, t1, 'A' - 10 - '0'
2:  addi    t1, t1, '0'
    sb      t1, 0(t0)
    addi    t0, t0, 1
    bne     t0, a1, 1b
3:  ret

# Spells a0 in decimal so that it ends at a1. Returns its start, and keeps a1.
.section .text._libc_spell_decimal
_libc_spell_decimal:
    mv      t0, a0
    mv      a0, a1
    li      t2, 10
1:  remu    t1, t0, t2
    divu    t0, t0, t2
    addi    t1, t1, '0'
    addi    a0, a0, -1
    sb      t1, 0(a0)
    bnez    t0, 1b
    ret

# The bits of the exponent of a floating-point type of a0 bytes.
.section .text._libc_exponent_bits
_libc_exponent_bits:
    mv      t1, a0
    li      a0, 8
    branch_if t1, 4, 1f
    li      a0, 11
    branch_if t1, 8, 1f
    li      a0, 15
1:  ret
