# The `printf` family.

# The arguments are those of a variadic routine, after the first `fixed`.
.macro variadic_arguments fixed
    addi    a2, sp, ARGUMENTS
    addi    a1, a2, \fixed*W
.endm

# Moves s6 on to an even argument, where a value of two registers starts.
.macro align_arguments
    sub     t0, s6, s7
    andi    t0, t0, W
    add     s6, s6, t0
.endm

.macro next_argument load, register
    \load   \register, 0(s6)
    addi    s6, s6, W
.endm

.section .text.printf
public printf
printf:
    j       _libc_print

.section .text._libc_print
_libc_print:
    enter_variadic
    variadic_arguments 1
    li      a3, STDOUT
    jal     _libc_format
    return_variadic

.section .text.fprintf
public fprintf
fprintf:
    lw      a0, 0(a0)
    j       _libc_print_to

# Like `fprintf`, with a descriptor in a0.
.section .text._libc_print_to
_libc_print_to:
    enter_variadic
    mv      a3, a0
    mv      a0, a1
    variadic_arguments 2
    jal     _libc_format
    return_variadic

.section .text.sprintf
public sprintf
sprintf:
    enter_variadic
    mv      a4, a0
    li      a5, -1
    mv      a0, a1
    variadic_arguments 2
    li      a3, TO_STRING
    jal     _libc_format
    return_variadic

.section .text.snprintf
public snprintf
snprintf:
    enter_variadic
    mv      a4, a0
    mv      a5, a1
    mv      a0, a2
    variadic_arguments 3
    li      a3, TO_STRING
    jal     _libc_format
    return_variadic

.section .text.vprintf
public vprintf
vprintf:
    li      a2, 0
    li      a3, STDOUT
    j       _libc_format

.section .text.vsnprintf
public vsnprintf
vsnprintf:
    mv      a4, a0
    mv      a5, a1
    mv      a0, a2
    mv      a1, a3
    li      a2, 0
    li      a3, TO_STRING
    j       _libc_format

# Formats a0 with the arguments at a1, to the descriptor a3, or with TO_STRING to the a5 bytes at
# a4. Pairs of arguments are aligned from a2, since hand-written code seldom aligns its stack.
#
#   s0  the sink         s3  the precision, or -1     s6  the next argument
#   s1  the flags        s4  the conversion's letter  s7  a2
#   s2  the width        s5  the place in the format  s8  the length modifier
.section .text._libc_format
_libc_format:
    enter   SINK_BYTES, ra, s0, s1, s2, s3, s4, s5, s6, s7, s8, s9
    mv      s0, sp
    mv      s5, a0
    mv      s6, a1
    mv      s7, a2
    addi    t0, s0, SINK_BUFFER
    addi    t1, s0, SINK_BYTES
    bgez    a3, 1f
    li      a3, TO_NOWHERE
    beqz    a5, 1f
    li      a3, TO_STRING
    mv      t0, a4
    add     t1, a4, a5
    addi    t1, t1, -1                  # the NUL's place
1:  sx      t0, SINK_CURSOR(s0)
    sx      t1, SINK_LIMIT(s0)
    neg     t0, t0
    sx      t0, SINK_COUNT(s0)
    sx      a3, SINK_TARGET(s0)
    sx      zero, SINK_ERROR(s0)

.Lformat_text:
    mv      s9, s5
.Lformat_text_from_s9:
    li      t1, '%'
1:  lbu     s4, 0(s5)
    addi    s5, s5, 1
    beq     s4, t1, 2f
    bnez    s4, 1b
2:  mv      a0, s9
    addi    s9, s5, -1                  # where the specification starts
    sub     a1, s9, a0
    li      a2, 1
    jal     _libc_put
    beqz    s4, .Lformat_end

    li      s1, 0
    li      s2, 0
    li      s3, -1
    sx      zero, SINK_TRAILING(s0)
    lbu     t1, 0(s5)
    li      t0, 'A'
    bgeu    t1, t0, .Lformat_length
    j       2f
1:  or      s1, s1, t2
    addi    s5, s5, 1
    lbu     t1, 0(s5)
2:  li      t2, ZEROS
    branch_if t1, '0', 1b
    li      t2, LEFT
    branch_if t1, '-', 1b
    li      t2, PLUS
    branch_if t1, '+', 1b
    li      t2, SPACE
    branch_if t1, ' ', 1b
    li      t2, ALTERNATE
    branch_if t1, 35, 1b                # the number sign

    branch_unless t1, '*', 1f
    addi    a0, s5, 1
    next_argument lw, s2
    bgez    s2, 2f
    neg     s2, s2
    ori     s1, s1, LEFT
    j       2f
1:  mv      a0, s5
    jal     _libc_parse_count
    mv      s2, a1
2:  mv      s5, a0

    lbu     t1, 0(s5)
    branch_unless t1, '.', .Lformat_length
    lbu     t1, 1(s5)
    branch_unless t1, '*', 1f
    addi    s5, s5, 2
    next_argument lw, s3
    j       .Lformat_length
1:  addi    a0, s5, 1
    jal     _libc_parse_count
    mv      s5, a0
    mv      s3, a1

.Lformat_length:
    mv      a0, s5
    jal     _libc_parse_length
    mv      s8, a1
    lbu     s4, 0(a0)
    addi    s5, a0, 1
    li      a2, 10
    branch_if s4, 'd', .Lformat_signed
    branch_if s4, 's', .Lformat_string
    branch_if s4, 'c', .Lformat_character
    branch_if s4, 'i', .Lformat_signed
    branch_if s4, 'u', .Lformat_unsigned
    li      a2, 16
    branch_if s4, 'x', .Lformat_unsigned
    branch_if s4, 'X', .Lformat_unsigned
    branch_if s4, 'p', .Lformat_pointer
    li      a2, 8
    branch_if s4, 'o', .Lformat_unsigned
    branch_if s4, 'n', .Lformat_count
    mv      a0, s4
    jal     _libc_is_float
    bnez    a0, .Lformat_float
    branch_unless s4, '%', 1f
    addi    s9, s5, -1
    j       .Lformat_text_from_s9
1:  addi    s5, s5, -1                  # what is no conversion is text
    j       .Lformat_text_from_s9

.Lformat_pointer:
    li      s4, 'x'
    li      s8, W
    ori     s1, s1, ALTERNATE
    lx      t0, 0(s6)
    bnez    t0, .Lformat_unsigned
    addi    s6, s6, W
    lla     a0, _libc_nil
    li      s3, -1
    j       .Lformat_text_field

.Lformat_signed:
    li      a3, -1
    j       1f
.Lformat_unsigned:
    li      a3, 0
    andi    s1, s1, ~(PLUS | SPACE)
1:  andi    s8, s8, SIZE_MASK
    li      t1, W
    .if XLEN == 32
    bleu    s8, t1, 2f
    align_arguments
    next_argument lw, a0
    next_argument lw, a1
    j       4f
    .endif
2:  next_argument lx, a0
    bgeu    s8, t1, 3f
    slli    t0, s8, 3                   # extend it from its own size
    neg     t0, t0
    sll     t1, a0, t0
    srl     a0, t1, t0
    beqz    a3, 3f
    sra     a0, t1, t0
3:  srai    a1, a0, XLEN - 1
    and     a1, a1, a3
4:  and     a3, a3, a1
    sltz    a3, a3
    jal     _libc_format_integer
    j       .Lformat_close_field

.Lformat_float:
    andi    a1, s8, 16                  # the size of a long double, or else of a double
    bnez    a1, 1f
    li      a1, 8
1:  .if XLEN == 32
    branch_unless a1, 16, 2f
    next_argument lw, a0                # what is wider than two registers is passed by reference
    j       3f
    .else
    branch_unless a1, 16, 4f
    .endif
2:  align_arguments
4:  mv      a0, s6
    add     s6, s6, a1
3:  jal     _libc_format_float
    j       .Lformat_close_field

.Lformat_count:
    jal     _libc_flush                 # the pointer may be bad
    lx      a2, SINK_CURSOR(s0)
    lx      t0, SINK_COUNT(s0)
    add     a2, a2, t0
    li      a3, 0
    mv      a1, s8
    next_argument lx, a0
    jal     _libc_store_integer
    j       .Lformat_text

.Lformat_character:
    mv      a0, s6
    addi    s6, s6, W
    li      a1, 1
    j       .Lformat_characters

.Lformat_string:
    jal     _libc_flush                 # the pointer may be bad
    next_argument lx, a0
    bnez    a0, .Lformat_text_field
    lla     a0, .Lnull
    li      s8, 1
.Lformat_text_field:
    mv      t0, a0
    li      a1, 0
    andi    t2, s8, LONG
    bnez    t2, 2f
1:  beq     a1, s3, .Lformat_characters
    lbu     t1, 0(t0)
    beqz    t1, .Lformat_characters
    addi    t0, t0, 1
    addi    a1, a1, 1
    j       1b
2:  beq     a1, s3, .Lformat_characters
    lw      t1, 0(t0)
    beqz    t1, .Lformat_characters
    addi    t0, t0, 4
    addi    a1, a1, 1
    j       2b
.Lformat_characters:
    mv      a2, s8
    jal     _libc_format_characters
    bltz    a0, .Lformat_failed

.Lformat_close_field:
    lx      a1, SINK_TRAILING(s0)
    blez    a1, .Lformat_text
    li      a0, ' '
    jal     _libc_fill
    j       .Lformat_text

.Lformat_failed:
    sx      a0, SINK_ERROR(s0)
.Lformat_end:
    jal     _libc_restart
    lx      a0, SINK_CURSOR(s0)
    lx      t0, SINK_COUNT(s0)
    lx      t1, SINK_ERROR(s0)
    add     a0, a0, t0
    or      a0, a0, t1
    as_int  a0, a0
    leave   ra, s0, s1, s2, s3, s4, s5, s6, s7, s8, s9
    ret

.section .rodata._libc_null
.Lnull:
    .asciz  "(null)"

.section .rodata._libc_nil
_libc_nil:
    .asciz  "(nil)"

# Puts a field of the a1 characters at a0, which are wide if the length modifier a2 is LONG. Returns
# 0, or -1 if a wide one is not ASCII, which is all that the "C" locale has.
.section .text._libc_format_characters
_libc_format_characters:
    enter   0, ra, s1, s3, s4, s5
    andi    s1, s1, LEFT
    mv      s3, a0
    mv      s4, a1
    li      s5, 1
    andi    a2, a2, LONG
    beqz    a2, 2f
    li      s5, 4
1:  beqz    a1, 2f
    lw      t0, 0(a0)
    addi    a0, a0, 4
    addi    a1, a1, -1
    srli    t0, t0, 7
    beqz    t0, 1b
    li      a0, -1
    j       3f
2:  mv      a0, s4
    li      a1, 0
    li      a2, 0
    jal     _libc_open_field
    mv      a0, s3
    mv      a1, s4
    mv      a2, s5
    jal     _libc_put
    li      a0, 0
3:  leave   ra, s1, s3, s4, s5
    ret

# Puts a field of the integer a0 in the base a2, by the specification in s1 to s4. a3 says whether
# it is negative. On RV32, a1 is its upper half.
.section .text._libc_format_integer
_libc_format_integer:
    enter   0, ra, s1, s3, s5, s6, s7
    mv      s7, a3
    beqz    a3, 1f
    negate_pair a1, a0
1:  mv      s6, a0
    mv      s5, a1
    addi    a1, s0, SINK_BUFFER
    mv      a0, a1
    .if XLEN == 32
    beqz    s5, 2f
    mv      a4, s5
    jal     _libc_multiply_add
    li      a3, 1 << 16
    srli    a4, s6, 16
    jal     _libc_multiply_add
    slli    s6, s6, 16
    srli    s6, s6, 16
    .endif
2:  mv      a4, s6
    jal     _libc_multiply_add
    mv      a2, s4
    jal     _libc_spell
    mv      s5, a0
    sub     s6, a1, a0                  # how many digits

    bgez    s3, 1f
    li      s3, 1
    j       2f
1:  andi    s1, s1, ~ZEROS
2:  sub     s3, s3, s6                  # how many zeros go before them
    at_least s3, zero
    mv      a0, s7
    jal     _libc_sign
    mv      a1, a0
    li      a2, 0
    andi    t0, s1, ALTERNATE
    beqz    t0, 4f
    branch_unless s4, 'o', 3f
    li      t0, 1
    at_least s3, t0
3:  ori     t1, s4, LOWER_CASE
    branch_unless t1, 'x', 4f
    beqz    s6, 4f
    mv      a2, s4
4:  add     a0, s3, s6
    jal     _libc_open_field
    li      a0, '0'
    mv      a1, s3
    jal     _libc_fill
    mv      a0, s5
    mv      a1, s6
    li      a2, 1
    leave   ra, s1, s3, s5, s6, s7
    j       _libc_put
