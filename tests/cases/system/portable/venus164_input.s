# Venus164's line buffer: echoes each line in two parts, then exits aloud.
        .equiv  @fill_line, 18
        .equiv  @copy_line, 8
        .data
text:   .space  32
        .text
next:   li      a0, @fill_line
        ecall
        blt     a0, zero, done
        mv      s0, a0
        li      a0, @copy_line
        la      a1, text
        li      a2, 2
        ecall
        add     a1, a1, a0
        li      a0, @copy_line
        li      a2, 20
        ecall
        la      a1, text
        add     t0, a1, s0
        sb      zero, 0(t0)
        li      a0, 4
        ecall
        j       next
done:   li      a0, 17
        li      a1, 3
        ecall
