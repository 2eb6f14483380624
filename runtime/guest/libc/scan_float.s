# Reading floating-point numbers. The digits are converted exactly to binary ones, then rounded once.

.equ MAX_EXPONENT, 100000000            # a greater one counts as about this
.equ MAX_DECADES, 6000                  # past every type's range
.equ LOG2_OF_10, 217706                 # times 2^16
.equ GUARD_BITS, 8                      # of which the estimate of a logarithm may cost 5
.equ BINARY_END, 256                    # where in the digits' buffer the binary ones end

# Takes a floating-point number from the source s0, and stores it in the a1 bytes at a0. Returns
# whether there was one.
#
#   s1  a0               s4  the first digit          s7  the base
#   s2  a1               s5  the end of the digits    s8  whether there was a digit
#   s3  1 if negative    s6  those before the point   s9  whether the point has passed
.section .text._libc_scan_float
_libc_scan_float:
    enter   4, ra, s1, s2, s3, s4, s5, s6, s7, s8, s9
    mv      s1, a0
    mv      s2, a1
    lla     s4, _libc_digits + MAX_DIGITS
    mv      s5, s4
    jal     _libc_peek
    jal     _libc_take_sign
    mv      s3, a1
    ori     t1, a0, LOWER_CASE
    branch_if t1, 'i', .Lscan_infinity
    branch_if t1, 'n', .Lscan_nan
    li      s6, 0
    li      s7, 10
    li      s8, 0
    li      s9, 0
    branch_unless a0, '0', 2f
    li      s8, 1
    jal     _libc_advance
    ori     t1, a0, LOWER_CASE
    branch_unless t1, 'x', 2f
    li      s7, 16
    li      s8, 0
1:  jal     _libc_advance
2:  bnez    s9, 3f
    branch_unless a0, '.', 3f
    li      s9, 1
    j       1b
3:  jal     _libc_digit_value
    bgeu    a1, s7, .Lscan_exponent
    li      s8, 1
    li      t2, 0                       # a decimal digit is kept whole,
    li      t3, 15
    branch_if s7, 10, 4f
    li      t2, 3                       # and a hexadecimal one as four binary digits
    li      t3, 1
4:  srl     t1, a1, t2
    and     t1, t1, t3
    sub     s6, s6, s9
    bnez    t1, 5f
    beq     s5, s4, 7f                  # a leading zero
5:  addi    s6, s6, 1
    li      t0, MAX_DIGITS
    add     t0, s4, t0
    bne     s5, t0, 6f
    addi    s5, s5, -1                  # of digits past the last, only that they are not 0 matters
    lbu     t0, 0(s5)
    or      t1, t1, t0
    snez    t1, t1
6:  sb      t1, 0(s5)
    addi    s5, s5, 1
7:  addi    t2, t2, -1
    bgez    t2, 4b
    j       1b

.Lscan_exponent:
    beqz    s8, .Lscan_no_float
    li      t2, 'e'
    branch_if s7, 10, 1f
    li      t2, 'p'
1:  ori     t1, a0, LOWER_CASE
    bne     t1, t2, 5f
    jal     _libc_advance
    jal     _libc_take_sign
    neg     s9, a1                      # from here on, -1 if the exponent is negative
    li      s8, 0                       # and its magnitude
    addi    t1, a0, -'0'
    sltiu   t0, t1, 10
    beqz    t0, .Lscan_no_float
2:  li      t0, MAX_EXPONENT
    bgeu    s8, t0, 3f
    li      t0, 10
    mul     s8, s8, t0
    add     s8, s8, t1
3:  jal     _libc_advance
    addi    t1, a0, -'0'
    sltiu   t0, t1, 10
    bnez    t0, 2b
    xor     s8, s8, s9
    sub     s8, s8, s9
    add     s6, s6, s8
5:  mv      a0, s4
    mv      a1, s5
    mv      a2, s6
    beq     s4, s5, .Lscan_store_float
    branch_if s7, 16, .Lscan_store_float
    mv      a3, sp
    jal     _libc_to_binary
    lw      a2, 0(sp)
    j       .Lscan_store_float

.Lscan_infinity:
    lla     a1, .Linf
    jal     _libc_take_word
    beqz    a1, .Lscan_no_float
    ori     t1, a0, LOWER_CASE
    branch_unless t1, 'i', 1f
    lla     a1, .Linity
    jal     _libc_take_word
    beqz    a1, .Lscan_no_float
1:  li      t0, 1                       # any number that overflows will do
    sb      t0, 0(s4)
    mv      a0, s4
    addi    a1, s4, 1
    li      a2, MAX_EXPONENT
.Lscan_store_float:
    jal     _libc_store_rounded
    j       .Lscan_float_taken

.Lscan_nan:
    lla     a1, .Lnan
    jal     _libc_take_word
    beqz    a1, .Lscan_no_float
    branch_unless a0, '(', 2f
1:  jal     _libc_advance
    jal     _libc_digit_value
    sltiu   t1, a1, 36
    bnez    t1, 1b
    branch_if a0, '_', 1b
    branch_unless a0, ')', .Lscan_no_float
    jal     _libc_advance
2:  li      t0, 1                       # a quiet NaN has the fraction's first bit
    sb      t0, 0(s4)
    mv      a0, s4
    addi    a1, s4, 1
    mv      a2, s4
    li      a3, -1
    jal     _libc_store_fields
.Lscan_float_taken:
    li      a0, 1
    j       1f
.Lscan_no_float:
    li      a0, 0
1:  leave   ra, s1, s2, s3, s4, s5, s6, s7, s8, s9
    ret

.section .rodata._libc_special_words
.Linf:
    .asciz  "inf"
.Linity:
    .asciz  "inity"
.Lnan:
    .asciz  "nan"

# Converts a decimal number that is not zero, with a2 digits before its point, to enough binary
# digits for a type of s2 bytes. The last says whether any more would follow. Stores at a3 how many
# of them are before the point.
.section .text._libc_to_binary
_libc_to_binary:
    enter   0, ra, s1, s3, s4, s5, s6, s7
    mv      s1, a3
    li      t0, MAX_DECADES
    at_most a2, t0
    neg     t0, t0
    at_least a2, t0
    add     s6, a0, a2                  # the point
    li      t0, LOG2_OF_10
    mul     t0, t0, a2
    srai    t0, t0, 16
    slli    s3, s2, 3                   # more bits than the significand has
    addi    s3, s3, GUARD_BITS
    sub     s3, s3, t0                  # the power of 2 that puts so many before the point
    li      t0, 16384 + 256             # past this, the number is 0 or infinite in every type,
    at_most s3, t0                      # and the digits would outgrow their buffer
    neg     t0, t0
    at_least s3, t0
    mv      a2, s3
    jal     _libc_scale
    mv      s4, a0
    mv      s5, a1
    mv      t0, s3
    at_most t0, zero
    add     s6, s6, t0
    sub     t0, s6, s4
    li      t1, 60                      # such an infinite number needs no more digits than this
    ble     t0, t1, 1f
    add     s6, s4, t1

1:  lla     a1, _libc_digits + BINARY_END
    mv      a0, a1
    li      a2, 2
    sub     s7, s6, s4                  # the digits that are left
2:  li      a3, 1                       # up to eight of them at a time
    li      a4, 0
    li      t2, 10
    li      t3, 100000000
3:  blez    s7, 5f
    mul     a3, a3, t2
    mul     a4, a4, t2
    bgeu    s4, s5, 4f
    lbu     t0, 0(s4)
    add     a4, a4, t0
    addi    s4, s4, 1
4:  addi    s7, s7, -1
    bne     a3, t3, 3b
5:  jal     _libc_multiply_add
    bgtz    s7, 2b
    sub     t0, a1, a0
    sub     t0, t0, s3
    sw      t0, 0(s1)
    sltu    t0, s4, s5
    sb      t0, 0(a1)
    addi    a1, a1, 1
    leave   ra, s1, s3, s4, s5, s6, s7
    ret

# Stores a binary number, with a2 digits before its point, in the s2 bytes at s1. s3 is its sign.
.section .text._libc_store_rounded
_libc_store_rounded:
    enter   0, ra, s4, s5, s6
    mv      s4, a0
    mv      a0, s2
    jal     _libc_exponent_bits
    slli    a3, s2, 3
    sub     a3, a3, a0                  # the bits of the significand
    li      t0, 1
    sll     s6, t0, a0
    addi    s6, s6, -1                  # the biased exponent of infinity
    srli    t0, s6, 1
    add     s5, a2, t0
    addi    s5, s5, -1                  # the number's own
    bgtz    s5, 1f
    add     a3, a3, s5                  # a subnormal number has fewer bits
    addi    a3, a3, -1
1:  mv      a0, s4
    li      a2, 2
    jal     _libc_round
    sub     t0, s4, a0                  # rounding may have added a digit
    add     a3, s5, t0
    addi    a2, a0, 1
    beq     a0, a1, 2f
    bgtz    a3, 3f
    add     a2, a0, a3
2:  li      a3, 0
3:  blt     a3, s6, 4f
    li      a3, -1
    mv      a1, a0
4:  leave   ra, s4, s5, s6
    j       _libc_store_fields

# Stores the sign s3, the biased exponent a3 (-1 is the greatest) and a fraction in the s2 bytes at
# s1. The fraction is the binary digits from a2. Those outside the number, from a0 up to a1, are 0.
.section .text._libc_store_fields
_libc_store_fields:
    enter   0, ra
    mv      a4, a0
    sub     a1, a1, a0
    sub     a2, a2, a0
    mv      a0, s2
    jal     _libc_exponent_bits
    li      t0, 1
    sll     t0, t0, a0
    addi    t0, t0, -1
    and     a3, a3, t0
    sll     t0, s3, a0
    or      a3, a3, t0                  # the halfword so far
    li      t2, 15
    sub     t2, t2, a0                  # the bits that it lacks
    add     t3, s1, s2
    j       3f
1:  slli    a3, a3, 1
    bgeu    a2, a1, 2f
    add     t0, a4, a2
    lbu     t0, 0(t0)
    or      a3, a3, t0
2:  addi    a2, a2, 1
    addi    t2, t2, -1
3:  bnez    t2, 1b
    addi    t3, t3, -2
    sh      a3, 0(t3)
    li      t2, 16
    bne     t3, s1, 1b
    leave   ra
    ret
