# Standard input, a line at a time.

.equ INPUT_BUFFER_BYTES, 1024

# _read_line(a6: 1 to end the line with a newline, else 0) -> str, which is empty at the end of input.
#
# A line that takes several reads grows a piece at a time. It is the newest object, and a collection
# keeps objects in order, so each further block lies right after it.
#
#   a1  the line, or 0         a3  the piece's start    t6  its length
#   t2  the return address     a4  its end              a7  1 if a newline follows it
.section .text._read_line
.globl _read_line
.type _read_line, @function
_read_line:
    mv      t2, ra
    li      a1, 0
.Lnext_piece:
    la      t3, .Linput_state
    lw      a3, 0(t3)
    lw      a5, 4(t3)
    mv      a4, a3
    bne     a3, a5, 1f
    mv      t0, a1
    li      a0, 0
    la      a1, .Linput_buffer
    li      a2, INPUT_BUFFER_BYTES
    li      a7, 63                      # read
    ecall
    mv      a2, a1
    mv      a1, t0
    blez    a0, 3f
    mv      a3, a2
    mv      a4, a2
    add     a5, a2, a0
    sw      a5, 4(t3)
1:  li      t1, '\n'
2:  lbu     t0, 0(a4)
    beq     t0, t1, 3f
    addi    a4, a4, 1
    bne     a4, a5, 2b
3:  sltu    a7, a4, a5
    add     t0, a4, a7
    sw      t0, 0(t3)
    sub     t6, a4, a3
    addi    a0, t6, 12                  # room for a header and a newline too
    andi    a0, a0, -4
    mv      t3, t2
    jal     _malloc_to_join
    li      a2, 0
    beqz    a1, 4f
    lw      a2, 4(a1)
    mv      a0, a1
4:  mv      a1, a0
    la      t0, _str_class
    sw      t0, 0(a0)
    add     t0, a2, t6
    sw      t0, 4(a0)
    add     a2, a2, a0
    addi    a2, a2, 8
    jal     _copy_bytes
    bnez    a7, 5f
    bnez    t6, .Lnext_piece
5:  mv      ra, t2
    lw      a2, 4(a0)
    or      a7, a7, a2                  # a last line with no newline is given one, unless it is empty
    snez    a7, a7
    and     a6, a6, a7
    add     t1, a0, a2
    lbu     t0, 7(t1)                   # the last character, or 0 from an empty line's length
    addi    t0, t0, -'\r'
    bnez    t0, 6f
    addi    a2, a2, -1
    addi    t1, t1, -1
6:  li      t0, '\n'
    sb      t0, 8(t1)
    add     a2, a2, a6
    sw      a2, 4(a0)
    addi    a2, a2, -1
    bnez    a2, 7f
    lbu     t0, 8(a0)                   # a string of one character is a row of _chars
    slli    t0, t0, 4
    la      a0, _chars
    add     a0, a0, t0
7:  ret
.size _read_line, . - _read_line

.section .sbss._input_state, "aw", @nobits
.balign 4
.Linput_state:
    .zero   8                           # the start and the end of what has been read but not used

.section .bss._input_buffer
.Linput_buffer:
    .zero   INPUT_BUFFER_BYTES
