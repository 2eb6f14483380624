# Venus164's line buffer. Call 18 gives a line's length without its newline. Call 8 copies from the
# line, and on into the next if it is asked for more.
        .equiv  @fill_line, 18
        .equiv  @read_string, 8
        .data
text:   .string "..............."
        .text
        li      a0, @fill_line
        ecall
        jal     number
        li      a2, 2
        jal     copy
        li      a2, 7
        jal     copy
        li      a2, 12
        jal     copy
        li      a0, @fill_line
        ecall
        jal     number
        li      a0, 17
        li      a1, 3
        ecall

copy:   li      a0, @read_string
        la      a1, text
        ecall
        mv      t0, a0
        li      a0, 4
        ecall
        mv      a0, t0
number: mv      a1, a0
        li      a0, 1
        ecall
        ret
