# Sources of bytes, and unformatted input. Standard input is the only stream that can be read.

# A program that may read by its dialect's own calls too must not lose what was read ahead.
.equ INPUT_CAPACITY, 1 + 8191 * READS_AHEAD

.section .bss._libc_input
.balign W
_libc_input:
    .zero   SOURCE_BYTES + INPUT_CAPACITY

# Makes the bytes at s0 a source of the string at a0. It changes only a0 and t0 to t2.
.section .text._libc_open_string
_libc_open_string:
    enter   0, ra
    mv      t2, a0
    jal     _libc_length
    add     a0, t2, a0
    sx      t2, SOURCE_CURSOR(s0)
    sx      a0, SOURCE_END(s0)
    li      t0, 1
    sx      t0, SOURCE_IS_LAST(s0)
    leave   ra
    ret

# Takes a byte of a field from the source s0. Returns the next, or EOF if the field has no more.
.section .text._libc_advance
_libc_advance:
    lx      t0, SOURCE_CURSOR(s0)
    lx      t1, SOURCE_ROOM(s0)
    addi    t0, t0, 1
    addi    t1, t1, -1
    sx      t0, SOURCE_CURSOR(s0)
    sx      t1, SOURCE_ROOM(s0)
    beqz    t1, 1f
    j       _libc_peek
1:  li      a0, EOF
    ret

# Returns the next byte of the source s0 without taking it, or EOF.
.section .text._libc_peek
_libc_peek:
    lx      t0, SOURCE_CURSOR(s0)
    lx      t1, SOURCE_END(s0)
    beq     t0, t1, 1f
    lbu     a0, 0(t0)
    ret
1:  lx      t1, SOURCE_IS_LAST(s0)
    bnez    t1, 3f
    enter   0, ra
    addi    a0, s0, SOURCE_BYTES
    li      a1, INPUT_CAPACITY
    jal     _libc_read
    leave   ra
    blez    a0, 2f
    addi    t2, s0, SOURCE_BYTES
    lx      t0, SOURCE_CURSOR(s0)
    lx      t1, SOURCE_COUNT(s0)
    sub     t0, t0, t2
    add     t1, t1, t0
    sx      t1, SOURCE_COUNT(s0)
    add     a0, t2, a0
    sx      t2, SOURCE_CURSOR(s0)
    sx      a0, SOURCE_END(s0)
    lbu     a0, 0(t2)
    ret
2:  li      t0, 1
    sx      t0, SOURCE_IS_LAST(s0)
3:  li      a0, EOF
    ret

# Whether the byte a0 is white space, in a1.
.section .text._libc_is_space
_libc_is_space:
    addi    t0, a0, -'\t'               # from the tab to the carriage return
    sltiu   a1, t0, 5
    addi    t0, a0, -' '
    seqz    t0, t0
    or      a1, a1, t0
    ret

# Takes the white space from the source s0, and ends any field. Returns the next byte, or EOF.
.section .text._libc_skip_space
_libc_skip_space:
    enter   0, ra
    li      t0, -1
    sx      t0, SOURCE_ROOM(s0)
    jal     _libc_peek
    j       2f
1:  jal     _libc_advance
2:  jal     _libc_is_space
    bnez    a1, 1b
    leave   ra
    ret

# Takes the next byte a0 if it is a sign. Returns the byte after that, and in a1 whether it was `-`.
.section .text._libc_take_sign
_libc_take_sign:
    li      a1, 0
    branch_if a0, '+', 1f
    branch_if a0, '-', 1f
    ret
1:  enter   0, ra, s1
    addi    s1, a0, -'+'
    jal     _libc_advance
    snez    a1, s1
    leave   ra, s1
    ret

# Takes white space and a decimal `int` from the source s0. Returns it, or 0 if there is none.
.section .text._libc_take_int
_libc_take_int:
    enter   0, ra, s1, s2
    jal     _libc_skip_space
    jal     _libc_take_sign
    neg     s2, a1
    li      s1, 0
1:  bltz    a0, 4f
    lx      t0, SOURCE_CURSOR(s0)       # the digits that the source already holds
    lx      t1, SOURCE_END(s0)
    li      t2, 10
2:  lbu     a0, 0(t0)
    addi    a0, a0, -'0'
    bgeu    a0, t2, 3f
    mul     s1, s1, t2
    add     s1, s1, a0
    addi    t0, t0, 1
    bne     t0, t1, 2b
    sx      t0, SOURCE_CURSOR(s0)
    jal     _libc_peek
    j       1b
3:  sx      t0, SOURCE_CURSOR(s0)
4:  xor     a0, s1, s2
    sub     a0, a0, s2
    as_int  a0, a0
    leave   ra, s1, s2
    ret

.section .text.atoi
public atoi
atoi:
    enter   SOURCE_BYTES, ra, s0
    mv      s0, sp
    jal     _libc_open_string
    jal     _libc_take_int
    leave   ra, s0
    ret

# Takes a byte from standard input. Returns it, or EOF.
.section .text._libc_read_byte
_libc_read_byte:
    enter   0, ra, s0
    lla     s0, _libc_input
    jal     _libc_peek
    bltz    a0, 1f
    lx      t0, SOURCE_CURSOR(s0)
    addi    t0, t0, 1
    sx      t0, SOURCE_CURSOR(s0)
1:  leave   ra, s0
    ret

.section .text.getchar
public getchar
getchar:
    j       _libc_read_byte

.section .text.fgetc
public fgetc
fgetc:
    j       _libc_read_byte

.section .text.getc
public getc
getc:
    j       _libc_read_byte

.section .text.fgets
public fgets
fgets:
    enter   0, ra, s0, s1, s2
    mv      s0, a0
    mv      s1, a0
    addi    s2, a1, -1                  # the bytes that still fit
    bltz    s2, 3f
1:  beqz    s2, 4f
    jal     _libc_read_byte
    bltz    a0, 2f
    sb      a0, 0(s1)
    addi    s1, s1, 1
    addi    s2, s2, -1
    branch_unless a0, '\n', 1b
2:  bne     s1, s0, 4f
3:  li      s0, 0
    j       5f
4:  sb      zero, 0(s1)
5:  mv      a0, s0
    leave   ra, s0, s1, s2
    ret
