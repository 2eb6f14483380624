# Standard input, a line at a time.

.equ INPUT_BUFFER_BYTES, 1024

# _read_line(a6: 1 to end the line with a newline, else 0) -> str, which is empty at the end of input.
#
# The line starts at a3 in the buffer and has been searched up to a4; what was read ends at a5.
# If it runs past the buffer's end, its earlier pieces are in the string a1, which is otherwise 0.
.section .text._read_line
.globl _read_line
.type _read_line, @function
_read_line:
    la      t2, .Linput_state
    lw      a3, 0(t2)
    lw      a5, 4(t2)
    li      a1, 0
    mv      a4, a3
    beq     a4, a5, .Lread_more
.Lsearch:
    li      t1, '\n'
1:  lbu     t0, 0(a4)
    beq     t0, t1, .Lfound_newline
    addi    a4, a4, 1
    bne     a4, a5, 1b
.Lread_more:
    lw      a2, 8(t2)
    sub     a2, a2, a5
    beqz    a2, .Lbuffer_full
    mv      t0, a1
    li      a0, 0
    mv      a1, a5
    li      a7, 63                      # read
    ecall
    mv      a1, t0
    add     a5, a5, a0
    bgtz    a0, .Lsearch
    sltu    t0, a3, a4                  # a last line with no newline is given one, unless it is empty
    and     a6, a6, t0
    addi    a5, a4, 1
.Lfound_newline:
    addi    t0, a4, 1
    sw      t0, 0(t2)
    sw      a5, 4(t2)
    beq     a4, a3, 3f
    lbu     t0, -1(a4)
    addi    t0, t0, -'\r'
    bnez    t0, 3f
    addi    a4, a4, -1
3:  li      t1, '\n'
    sb      t1, 0(a4)
    add     a4, a4, a6
    addi    t0, a3, 1
    bne     a4, t0, _add_to_line
    bnez    a1, _add_to_line
    lbu     t0, 0(a3)                   # a string of one character is a row of _chars
    slli    t0, t0, 4
    la      a0, _chars
    add     a0, a0, t0
    ret

# Start the buffer again with the line's last two bytes, and add the others to a1. A carriage return,
# or a line of one character, is then always in the last piece.
.Lbuffer_full:
    addi    a4, a4, -2
    bgeu    a3, a4, 4f
    mv      t3, ra
    mv      a7, ra
    jal     .Ladd_piece
    mv      ra, a7
    mv      a1, a0
    lw      a5, 8(t2)
    addi    a3, a5, -2
4:  lbu     t0, -2(a5)
    lbu     t1, -1(a5)
    la      a4, .Linput_buffer + 2
    sb      t0, -2(a4)
    sb      t1, -1(a4)
    sub     a3, a3, a5
    add     a3, a3, a4
    mv      a5, a4
    j       .Lread_more
.size _read_line, . - _read_line

# _add_to_line(a1: str or 0, a3: first byte, a4: end of the bytes) -> a1 with those bytes added.
# It keeps a6, a7 and t2.
#
# a1 is the newest object, and a collection keeps objects in order, so the new block follows it.
.type _add_to_line, @function
_add_to_line:
    mv      t3, ra
.Ladd_piece:
    mv      t4, ra
    sub     a2, a4, a3
    addi    a0, a2, 11
    andi    a0, a0, -4
    jal     _malloc_to_join
    mv      ra, t4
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

.section .sdata._input_state, "aw"
.balign 4
.Linput_state:
    .word   .Linput_buffer                          # the next line
    .word   .Linput_buffer                          # the end of what was read
    .word   .Linput_buffer + INPUT_BUFFER_BYTES     # the end of the buffer

.section .bss._input_buffer
.Linput_buffer:
    .zero   INPUT_BUFFER_BYTES
