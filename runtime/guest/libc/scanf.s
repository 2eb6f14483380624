# The `scanf` family. glibc's headers give each routine a second name.

.equ SET_BYTES, 256

.section .text.scanf
public scanf
scanf:
    j       _libc_scan_input

.section .text.__isoc99_scanf
public __isoc99_scanf
__isoc99_scanf:
    j       _libc_scan_input

.section .text._libc_scan_input
_libc_scan_input:
    enter_variadic
    addi    a1, sp, ARGUMENTS + W
    lla     a2, _libc_input
    jal     _libc_scan
    return_variadic

.section .text.sscanf
public sscanf
sscanf:
    j       _libc_scan_string

.section .text.__isoc99_sscanf
public __isoc99_sscanf
__isoc99_sscanf:
    j       _libc_scan_string

.section .text._libc_scan_string
_libc_scan_string:
    enter_variadic
    addi    a2, sp, ARGUMENTS + 2 * W
    jal     _libc_scan_text
    return_variadic

# Scans the string a0 by the format a1, into the pointers at a2.
.section .text._libc_scan_text
_libc_scan_text:
    enter   SOURCE_BYTES, ra, s0
    mv      s0, sp
    jal     _libc_open_string
    mv      a0, a1
    mv      a1, a2
    mv      a2, s0
    jal     _libc_scan
    leave   ra, s0
    ret

# Scans the source a2 by the format a0, into the pointers at a1.
#
#   s0  the source               s3  how many were assigned  s6  the length modifier
#   s1  the place in the format  s4  the target, or 0        s7  the conversion's letter
#   s2  the next pointer         s5  the width, or 0         s8  1 to assign, 0 to discard
.section .text._libc_scan
_libc_scan:
    enter   SET_BYTES, ra, s0, s1, s2, s3, s4, s5, s6, s7, s8
    mv      s1, a0
    mv      s2, a1
    mv      s0, a2
    li      s3, 0
    lx      t0, SOURCE_CURSOR(s0)
    neg     t0, t0
    sx      t0, SOURCE_COUNT(s0)

.Lscan_directive:
    lbu     s7, 0(s1)
    addi    s1, s1, 1
    beqz    s7, .Lscan_end
    branch_if s7, '%', .Lscan_conversion
    mv      a0, s7
    jal     _libc_is_space
    beqz    a1, 1f
    jal     _libc_skip_space
    j       .Lscan_directive
1:  jal     _libc_peek
.Lscan_literal:
    bltz    a0, .Lscan_no_input
    bne     a0, s7, .Lscan_end
    li      t0, 1
    sx      t0, SOURCE_ROOM(s0)
    jal     _libc_advance
    j       .Lscan_directive

.Lscan_conversion:
    lbu     t0, 0(s1)
    addi    t0, t0, -'*'
    snez    s8, t0
    seqz    t0, t0
    add     a0, s1, t0
    jal     _libc_parse_count
    mv      s5, a1
    jal     _libc_parse_length
    mv      s6, a1
    lbu     s7, 0(a0)
    addi    s1, a0, 1
    beqz    s7, .Lscan_end
    branch_unless s7, '%', 1f
    jal     _libc_skip_space
    j       .Lscan_literal
1:  li      s4, 0
    beqz    s8, 2f
    lx      s4, 0(s2)
    addi    s2, s2, W
2:  branch_if s7, 'n', .Lscan_count
    branch_if s7, '[', 4f
    branch_unless s7, 'c', 3f
    seqz    t0, s5
    add     s5, s5, t0
    j       4f
3:  jal     _libc_skip_space
4:  seqz    t0, s5
    sub     t0, s5, t0
    sx      t0, SOURCE_ROOM(s0)
    jal     _libc_peek
    bltz    a0, .Lscan_no_input

    li      a1, 10
    branch_if s7, 'd', .Lscan_integer
    branch_if s7, 's', .Lscan_characters
    branch_if s7, 'c', .Lscan_characters
    branch_if s7, 'u', .Lscan_integer
    li      a1, 16
    branch_if s7, 'x', .Lscan_integer
    branch_if s7, 'X', .Lscan_integer
    branch_if s7, 'p', .Lscan_pointer
    li      a1, 8
    branch_if s7, 'o', .Lscan_integer
    li      a1, 0
    branch_if s7, 'i', .Lscan_integer
    branch_if s7, '[', .Lscan_set
    mv      a0, s7
    jal     _libc_is_float
    beqz    a0, .Lscan_end
    li      a1, 8
    andi    t0, s6, LONG
    bnez    t0, 1f
    andi    a1, s6, 16                  # the size of a long double, or else of a float
    bnez    a1, 1f
    li      a1, 4
1:  mv      a0, s4
    bnez    s8, 2f
    mv      a0, sp
2:  jal     _libc_scan_float
    beqz    a0, .Lscan_end
    j       .Lscan_assigned

.Lscan_pointer:
    li      s6, W
    branch_unless a0, '(', .Lscan_integer
    lla     a1, _libc_nil
    jal     _libc_take_word
    beqz    a1, .Lscan_end
    li      a2, 0
    j       .Lscan_store

.Lscan_integer:
    mv      a2, sp
    jal     _libc_scan_integer
    beqz    a0, .Lscan_end
    lx      a2, 0(sp)
    lx      a3, W(sp)
.Lscan_store:
    beqz    s8, .Lscan_directive
    mv      a0, s4
    mv      a1, s6
    jal     _libc_store_integer
.Lscan_assigned:
    add     s3, s3, s8
    j       .Lscan_directive

.Lscan_count:
    lx      a2, SOURCE_CURSOR(s0)
    lx      t0, SOURCE_COUNT(s0)
    add     a2, a2, t0
    li      a3, 0
    sub     s3, s3, s8                  # it is stored, but not counted
    j       .Lscan_store

.Lscan_set:
    mv      a0, sp
    mv      a1, s1
    jal     _libc_parse_set
    beqz    a0, .Lscan_end
    mv      s1, a0
    jal     _libc_peek
    add     t0, sp, a0
    lbu     t0, 0(t0)
    beqz    t0, .Lscan_end
.Lscan_characters:
    andi    s6, s6, LONG
1:  beqz    s8, 3f
    bnez    s6, 2f
    sb      a0, 0(s4)
    addi    s4, s4, 1
    j       3f
2:  sw      a0, 0(s4)
    addi    s4, s4, 4
3:  jal     _libc_advance
    bltz    a0, 5f
    branch_if s7, 'c', 1b
    branch_if s7, '[', 4f
    jal     _libc_is_space
    beqz    a1, 1b
    j       5f
4:  add     t0, sp, a0
    lbu     t0, 0(t0)
    bnez    t0, 1b
5:  branch_unless s7, 'c', 6f
    lx      t0, SOURCE_ROOM(s0)
    beqz    t0, .Lscan_assigned         # `%c` needs all of its width, and adds no NUL
    j       .Lscan_end
6:  li      a2, 0
    srli    s6, s6, 3                   # the NUL's size: LONG gives 4
    bnez    s6, .Lscan_store
    li      s6, 1
    j       .Lscan_store

.Lscan_no_input:
    bnez    s3, .Lscan_end
    li      s3, EOF
.Lscan_end:
    mv      a0, s3
    leave   ra, s0, s1, s2, s3, s4, s5, s6, s7, s8
    ret

# Sets a byte at a0 for each character, to say whether it is in the set that a1 spells after its
# `[`. Returns the place after the `]`, or 0 if there is none.
.section .text._libc_parse_set
_libc_parse_set:
    enter   0, ra, s1, s2
    lbu     t0, 0(a1)
    addi    t0, t0, -'^'
    seqz    s2, t0                      # whether it is inverted
    add     s1, a1, s2
    mv      a1, s2
    li      a2, SET_BYTES
    jal     _libc_set
    xori    s2, s2, 1
    lbu     t1, 0(s1)                   # the first may be a `]`
1:  beqz    t1, 5f
    mv      t2, t1                      # the characters from t1 to t2 are next
2:  add     t0, a0, t1
    sb      s2, 0(t0)
    addi    t1, t1, 1
    bleu    t1, t2, 2b
    addi    s1, s1, 1
    lbu     t1, 0(s1)
    branch_if t1, ']', 4f
    branch_unless t1, '-', 1b
    lbu     t3, 1(s1)
    branch_if t3, ']', 1b
    bltu    t3, t2, 1b
    mv      t1, t2
    mv      t2, t3
    addi    s1, s1, 1
    j       2b
4:  addi    a0, s1, 1
    j       6f
5:  li      a0, 0
6:  leave   ra, s1, s2
    ret

# The value of the byte a0 as a digit, in a1. It is 36 or more if it is none.
.section .text._libc_digit_value
_libc_digit_value:
    addi    a1, a0, -'0'
    sltiu   t0, a1, 10
    bnez    t0, 1f
    ori     a1, a0, LOWER_CASE
    addi    a1, a1, -'a'
    andi    a1, a1, 255
    addi    a1, a1, 10
1:  ret

# Takes the lower-case word at a1 from the source s0, whose next byte is a0, in either case. Returns
# the byte after it, and in a1 whether it was all there.
.section .text._libc_take_word
_libc_take_word:
    enter   0, ra, s1
    mv      s1, a1
1:  lbu     t0, 0(s1)
    addi    t1, a0, -'A'
    sltiu   t1, t1, 26
    slli    t1, t1, 5                   # LOWER_CASE, for a capital
    or      t1, t1, a0
    seqz    a1, t0
    bnez    a1, 2f
    bne     t0, t1, 2f
    addi    s1, s1, 1
    jal     _libc_advance
    j       1b
2:  leave   ra, s1
    ret

# Takes an integer in the base a1 from the source s0, whose next byte is a0. With a base of 0, its
# prefix chooses. Stores it at a2, two registers wide. Returns whether there was one.
.section .text._libc_scan_integer
_libc_scan_integer:
    enter   0, ra, s1, s2, s3, s4, s5, s6
    mv      s1, a1
    mv      s2, a2
    jal     _libc_take_sign
    mv      s3, a1
    li      s4, 0                       # the lower half
    li      s5, 0
    li      s6, 0                       # whether there was a digit
    branch_unless a0, '0', 2f
    li      s6, 1
    jal     _libc_advance
    ori     t1, a0, LOWER_CASE
    branch_unless t1, 'x', 1f
    andi    t0, s1, 15
    bnez    t0, 3f
    li      s1, 16
    li      s6, 0
    j       4f
1:  bnez    s1, 3f
    li      s1, 8
2:  bnez    s1, 3f
    li      s1, 10
3:  jal     _libc_digit_value
    bgeu    a1, s1, 5f
    li      s6, 1
    mul     s5, s5, s1
    mulhu   t0, s4, s1
    mul     s4, s4, s1
    add     s4, s4, a1
    sltu    t1, s4, a1
    add     s5, s5, t0
    add     s5, s5, t1
4:  jal     _libc_advance
    j       3b
5:  beqz    s3, 6f
    negate_pair s5, s4
6:  sx      s4, 0(s2)
    sx      s5, W(s2)
    mv      a0, s6
    leave   ra, s1, s2, s3, s4, s5, s6
    ret
