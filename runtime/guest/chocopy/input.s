# Standard input, a line at a time.

.equ INPUT_BUFFER_BYTES, 1024

# _read_line(a6: 1 to end the line with a newline, else 0) -> str, which is empty at the end of input.
#
# The line starts at a3 in the buffer and has been searched up to a4; what was read ends at a5.
# If it takes several reads, its earlier pieces are in the string a1, which is otherwise 0.
.section .text._read_line
.globl _read_line
.type _read_line, @function
_read_line:
    la      t2, .Linput_state
    lw      a3, 0(t2)
    lw      a5, 4(t2)
    li      a1, 0
    beq     a3, a5, .Lread
    mv      a4, a3
.Lsearch:
    li      t1, '\n'
1:  lbu     t0, 0(a4)
    beq     t0, t1, .Lfound_newline
    addi    a4, a4, 1
    bne     a4, a5, 1b

# No newline yet. The last two bytes go in front of the buffer, and the others into a1. A carriage
# return, or a line of one character, is then always in the last piece.
    addi    a4, a4, -2
    bgeu    a3, a4, 2f
    mv      a7, ra
    jal     _add_to_line
    mv      ra, a7
    mv      a1, a0
    lw      a5, 4(t2)
    addi    a3, a5, -2
2:  lbu     t0, -2(a5)
    lbu     t1, -1(a5)
    la      a4, .Linput_buffer
    sb      t0, -2(a4)
    sb      t1, -1(a4)
.Lread:
    mv      t0, a1
    li      a0, 0
    la      a1, .Linput_buffer
    li      a2, INPUT_BUFFER_BYTES
    li      a7, 63                      # read
    ecall
    mv      a4, a1
    mv      a1, t0
    sub     a3, a3, a5
    add     a3, a3, a4
    add     a5, a4, a0
    sw      a5, 4(t2)
    bgtz    a0, .Lsearch
    sltu    t0, a3, a4                  # a last line with no newline is given one, unless it is empty
    and     a6, a6, t0
    addi    t0, a4, 1
    sw      t0, 4(t2)

.Lfound_newline:
    addi    t0, a4, 1
    sw      t0, 0(t2)
    beq     a4, a3, 3f
    lbu     t0, -1(a4)
    addi    t0, t0, -'\r'
    bnez    t0, 3f
    addi    a4, a4, -1
3:  li      t1, '\n'
    sb      t1, 0(a4)
    add     a4, a4, a6
    sub     a2, a4, a3
    li      t0, 1
    bne     a2, t0, _add_to_line
    bnez    a1, _add_to_line
    lbu     t0, 0(a3)                   # a string of one character is a row of _chars
    slli    t0, t0, 4
    la      a0, _chars
    add     a0, a0, t0
    ret
.size _read_line, . - _read_line

# _add_to_line(a1: str or 0, a3: first byte, a4: end of the bytes) -> a1 with those bytes added.
# It keeps a6, a7 and t2.
#
# a1 is the newest object, and a collection keeps objects in order, so the new block follows it.
.type _add_to_line, @function
_add_to_line:
    mv      t3, ra
    sub     a2, a4, a3
    addi    a0, a2, 11
    andi    a0, a0, -4
    jal     _malloc_to_join
    mv      ra, t3
    bnez    a1, 1f
    la      t0, _str_class
    sw      t0, 0(a0)
    sw      a2, 4(a0)
    addi    a2, a0, 8
    j       _copy_bytes
1:  mv      a0, a1
    lw      t0, 4(a0)
    add     a2, a2, t0
    sw      a2, 4(a0)
    add     a2, a0, t0
    addi    a2, a2, 8
    j       _copy_bytes
.size _add_to_line, . - _add_to_line

.section .sbss._input_state, "aw", @nobits
.balign 4
.Linput_state:
    .zero   8                           # the start and the end of what has been read but not used

.section .bss._input_buffer
    .zero   2
.Linput_buffer:
    .zero   INPUT_BUFFER_BYTES
