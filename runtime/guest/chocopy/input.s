# Standard input, a line at a time, through a buffer that grows to hold the longest line.

.equ INPUT_BUFFER_BYTES, 1024

# _read_line(a6: 1 to end the line with a newline, else 0) -> str, which is empty at the end of input.
#
# Throughout, the line starts at a3 and has been searched up to a4; what was read ends at a5.
.section .text._read_line
.globl _read_line
.type _read_line, @function
_read_line:
    la      t2, .Linput_state
    lw      a3, 0(t2)
    lw      a5, 4(t2)
    mv      a4, a3
.Lsearch:
    li      t1, '\n'
    beq     a4, a5, .Lread_more
1:  lbu     t0, 0(a4)
    beq     t0, t1, .Lfound_newline
    addi    a4, a4, 1
    bne     a4, a5, 1b
.Lread_more:
    lw      a2, 8(t2)
    bne     a2, a5, 2f
    sub     a1, a5, a3                  # full: move the line to a new buffer, shaped as a string
    addi    a2, a1, INPUT_BUFFER_BYTES
    slli    a2, a2, 2
    mv      a7, ra
    jal     _str_from
    mv      ra, a7
    addi    a3, a0, 8
    lw      a2, 4(a0)
    add     a2, a2, a3
    sw      a2, 8(t2)
    add     a5, a3, a1
    mv      a4, a5
2:  li      a0, 0
    mv      a1, a5
    sub     a2, a2, a5
    li      a7, 63                      # read
    ecall
    blez    a0, .Lend_of_input
    add     a5, a5, a0
    j       .Lsearch
.Lend_of_input:
    sltu    t0, a3, a5                  # a last line with no newline is given one
    and     a6, a6, t0
    add     a5, a5, t0
.Lfound_newline:
    sltu    t0, a4, a5
    add     t0, t0, a4
    sw      t0, 0(t2)
    sw      a5, 4(t2)
    beq     a4, a3, 3f
    lbu     t0, -1(a4)
    addi    t0, t0, -'\r'
    seqz    t0, t0
    sub     a4, a4, t0
3:  li      t1, '\n'
    sb      t1, 0(a4)
    add     a4, a4, a6
    sub     a2, a4, a3
    li      t0, 1
    beq     a2, t0, 4f
    j       _str_from
4:  lbu     t0, 0(a3)
    slli    t0, t0, 4
    la      a0, _chars
    add     a0, a0, t0
    ret
.size _read_line, . - _read_line

# _str_from(a2: length, a3: first byte, a4: end of the bytes) -> str.
# It keeps a1, a6, a7 and t2.
.section .text._str_from
.type _str_from, @function
_str_from:
    mv      t3, ra
    addi    a0, a2, 11
    andi    a0, a0, -4
    jal     _malloc
    mv      ra, t3
    la      t0, _str_class
    sw      t0, 0(a0)
    sw      a2, 4(a0)
    addi    a2, a0, 8
    j       _copy_bytes
.size _str_from, . - _str_from

.section .sdata._input_state, "aw"
.balign 4
.Linput_state:
    .word   .Linput_buffer                          # the next line
    .word   .Linput_buffer                          # the end of what was read
    .word   .Linput_buffer + INPUT_BUFFER_BYTES     # the end of the buffer

.section .bss._input_buffer
.Linput_buffer:
    .zero   INPUT_BUFFER_BYTES
