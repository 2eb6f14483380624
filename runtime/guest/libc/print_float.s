# `%f`, `%e`, `%g` and `%a`. A number is expanded to all of its digits, which are then rounded.

.equ MAX_PRECISION, 0x7fff0000          # so that adding an exponent cannot overflow

# Replaces the number in s5 and s6 by what `routine` makes of it.
.macro apply routine
    mv      a0, s5
    mv      a1, s6
    jal     \routine
    mv      s5, a0
    mv      s6, a1
.endm

# Puts a field of the floating-point number of a1 bytes at a0, by the specification in s1 to s4.
#
#   s5  the first digit        s7  the digit after the point    s9   the exponent to show
#   s6  the end of the digits  s8  the sign to show             s10  its letter, or 0 for none
.section .text._libc_format_float
_libc_format_float:
    enter   0, ra, s1, s3, s5, s6, s7, s8, s9, s10, s11
    mv      s5, a0
    add     s6, a0, a1
    addi    s6, s6, -2                  # the halfword with the sign and the exponent
    slli    s10, a1, 3
    lhu     s7, 0(s6)
    srli    a0, s7, 15
    jal     _libc_sign
    mv      s8, a0
    srli    a0, s10, 3
    jal     _libc_exponent_bits
    sub     s10, s10, a0
    addi    s10, s10, -1                # the bits of the fraction
    andi    t0, s10, 15                 # those of them in this halfword
    li      t1, 0x7fff
    and     a4, s7, t1
    srl     s9, a4, t0                  # the biased exponent
    srl     t1, t1, t0                  # its greatest value
    sub     s11, t1, s9                 # 0 for an infinity or a NaN
    sll     t2, s9, t0
    sub     a4, a4, t2
    beqz    s11, 2f
    bnez    s9, 1f
    li      s9, 1                       # a subnormal number has no hidden bit
    j       2f
1:  li      t2, 1
    sll     t2, t2, t0
    add     a4, a4, t2
2:  srli    t1, t1, 1
    sub     s9, s9, t1

    lla     a1, _libc_digits + 2 * MAX_DIGITS
    mv      a0, a1
    li      a2, 10
    ori     t1, s4, LOWER_CASE
    branch_unless t1, 'a', 1f
    li      a2, 16
1:  li      a3, 1 << 16
2:  jal     _libc_multiply_add          # the significand, a halfword at a time
    beq     s6, s5, 3f
    addi    s6, s6, -2
    lhu     a4, 0(s6)
    j       2b
3:  mv      s5, a0
    mv      s6, a1
    beqz    s11, .Lfloat_special
    li      t0, MAX_PRECISION
    at_most s3, t0
    branch_if a2, 16, .Lfloat_hexadecimal

    addi    s7, s5, 1
    beq     s5, s6, 1f
    sub     a2, s9, s10
    mv      t0, a2
    at_most t0, zero
    add     s7, s6, t0
    apply   _libc_scale
1:  bgez    s3, 2f
    li      s3, 6
2:  li      s10, 0
    ori     s11, s4, LOWER_CASE
    sub     a3, s7, s5
    add     a3, a3, s3
    branch_if s11, 'f', 3f
    addi    a3, s3, 1
    branch_if s11, 'e', 3f
    beqz    s3, 3f
    mv      a3, s3                      # `%g` counts the digit before the point too
    addi    s3, s3, -1
3:  li      a2, 10
    apply   _libc_round
    branch_if s11, 'f', .Lfloat_field
    sub     s9, s7, s5
    addi    s9, s9, -1
    branch_if s11, 'e', 4f
    li      t0, -4
    blt     s9, t0, 4f
    bgt     s9, s3, 4f
    sub     s3, s3, s9
    j       5f
4:  addi    s7, s5, 1
    li      s10, 'E'
    branch_if s11, 'e', .Lfloat_field
5:  andi    t0, s1, ALTERNATE
    bnez    t0, .Lfloat_field
.Lfloat_without_trailing_zeros:
    sub     s3, s6, s7
    at_least s3, zero
    j       .Lfloat_field

.Lfloat_hexadecimal:
    srli    t0, s10, 2
    sub     s7, s6, t0
    li      s10, 'P'
    bne     s5, s6, 1f
    addi    s7, s5, 1
    li      s9, 0
1:  li      a3, MAX_DIGITS
    bltz    s3, 2f
    sub     a3, s7, s5
    add     a3, a3, s3
2:  li      a2, 16
    apply   _libc_round
    bltz    s3, .Lfloat_without_trailing_zeros

.Lfloat_field:
    mv      a2, s4
    apply   _libc_spell
    addi    a0, s0, SINK_BUFFER
    beqz    s10, 3f
    mv      a1, a0
    neg     a0, s9
    at_least a0, s9
    jal     _libc_spell_decimal
    branch_if s10, 'P', 1f
    sub     t1, a1, a0
    branch_unless t1, 1, 1f
    addi    a0, a0, -1                  # a decimal exponent has two digits at least
    li      t0, '0'
    sb      t0, 0(a0)
1:  li      t0, '+'
    bgez    s9, 2f
    li      t0, '-'
2:  sb      t0, -1(a0)
    andi    t0, s4, LOWER_CASE
    or      t0, t0, s10
    sb      t0, -2(a0)
    addi    a0, a0, -2
3:  mv      s9, a0                      # from here on, the exponent's text
    li      a2, 0
    branch_unless s10, 'P', 4f
    addi    a2, s4, 'X' - 'A'
4:  sub     s10, s7, s5                 # from here on, the digits before the point
    li      t0, 1
    at_least s10, t0
    andi    s11, s1, ALTERNATE
    or      s11, s11, s3
    snez    s11, s11                    # whether the point is shown
    addi    a0, s0, SINK_BUFFER
    sub     a0, a0, s9
    add     a0, a0, s10
    add     a0, a0, s11
    add     a0, a0, s3
    mv      a1, s8
    jal     _libc_open_field
    sub     a0, s7, s10
    mv      a1, s10
    jal     _libc_put_digits
    li      a0, '.'
    mv      a1, s11
    jal     _libc_fill
    mv      a0, s7
    mv      a1, s3
    jal     _libc_put_digits
    addi    a1, s0, SINK_BUFFER
    sub     a1, a1, s9
    j       .Lfloat_end

.Lfloat_special:
    lla     s9, .Lspecial_names
    beq     s5, s6, 1f
    addi    s9, s9, 3
1:  andi    t0, s4, LOWER_CASE
    beqz    t0, 2f
    addi    s9, s9, 6
2:  andi    s1, s1, ~ZEROS
    li      a0, 3
    mv      a1, s8
    li      a2, 0
    jal     _libc_open_field
    li      a1, 3
.Lfloat_end:
    mv      a0, s9
    li      a2, 1
    leave   ra, s1, s3, s5, s6, s7, s8, s9, s10, s11
    j       _libc_put

.section .rodata._libc_special_names
.Lspecial_names:
    .ascii  "INF", "NAN", "inf", "nan"

# Puts the a1 digits from a0. Those outside the number, from s5 up to s6, are zeros.
.section .text._libc_put_digits
_libc_put_digits:
    enter   0, ra, s1, s2
    sub     t0, s5, a0
    at_least t0, zero
    at_most t0, a1
    add     s1, a0, t0
    sub     s2, a1, t0
    li      a0, '0'
    mv      a1, t0
    jal     _libc_fill
    sub     a1, s6, s1
    at_least a1, zero
    at_most a1, s2
    sub     s2, s2, a1
    mv      a0, s1
    li      a2, 1
    jal     _libc_put
    li      a0, '0'
    mv      a1, s2
    leave   ra, s1, s2
    j       _libc_fill
