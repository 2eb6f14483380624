# Routines on lines of input and on decimal text, for the services.

# Copies a2 bytes from a1 to s1, but at most s2. Returns their number, and moves s1 past them.
.Lcopy_out:
        bleu    a2, s2, 1f
        mv      a2, s2
1:      mv      a0, a2
2:      beqz    a2, 3f
        lbu     t0, 0(a1)
        sb      t0, 0(s1)
        addi    a1, a1, 1
        addi    s1, s1, 1
        addi    a2, a2, -1
        j       2b
3:      ret

# Reads a line to a1 = LINE, and ends it with one newline. Returns its length without that
# newline, or -1 at the end of the input.
.Lread_line:
        mv      s6, ra
        li      s2, LINE
        li      s3, LINE_CAPACITY
        jal     .Lread_into
        mv      a1, s2
        li      t2, '\n'
        add     t1, a1, a0
        bnez    a0, 1f
        sb      t2, 0(t1)
        li      a0, -1
        jr      s6
1:      lbu     t0, -1(t1)
        bne     t0, t2, 2f
        addi    t1, t1, -1
        lbu     t0, -1(t1)
        addi    t0, t0, -13             # a carriage return
        bnez    t0, 2f
        addi    t1, t1, -1
2:      sb      t2, 0(t1)
        sub     a0, t1, a1
        jr      s6

# Reads to s2 up to and including a newline, but at most s3 bytes. Returns their number.
.Lread_into:
        mv      s8, ra
        li      s4, 0
1:      beq     s4, s3, 2f
        li      a0, 0
        add     a1, s2, s4
        li      a2, 1
        linux   63
        blez    a0, 2f
        addi    s4, s4, 1
        lbu     t0, 0(a1)
        addi    t0, t0, -10
        bnez    t0, 1b
2:      mv      a0, s4
        jr      s8

# The decimal number from a1 up to a2. Returns it in a0 with a1 nonzero, or else two zeros.
.Lparse:
        li      a0, 0
        li      t3, 0                   # 1 if it is negative
        beq     a1, a2, 4f
        lbu     t0, 0(a1)
        li      t1, '+'
        beq     t0, t1, 1f
        li      t1, '-'
        bne     t0, t1, 2f
        li      t3, 1
1:      addi    a1, a1, 1
        beq     a1, a2, 4f
2:      lbu     t0, 0(a1)
        addi    t0, t0, -48
        li      t1, 10
        bgeu    t0, t1, 4f
        li      t2, 214748364
        bgtu    a0, t2, 4f
        mul     a0, a0, t1
        add     a0, a0, t0
        addi    a1, a1, 1
        bne     a1, a2, 2b
        li      t2, 0x7fffffff
        add     t2, t2, t3
        bgtu    a0, t2, 4f
        beqz    t3, 3f
        neg     a0, a0
3:      ret
4:      li      a0, 0
        li      a1, 0
        ret

# Reads a line, and returns it from a1 up to a2 with no blanks at its ends. It returns through s5.
.Lread_trimmed:
        jal     .Lread_line
        bltz    a0, .Lbad_input
        add     a2, a1, a0
        li      t1, ' '
1:      beq     a1, a2, .Lbad_input
        lbu     t0, 0(a1)
        bgtu    t0, t1, 2f
        addi    a1, a1, 1
        j       1b
2:      lbu     t0, -1(a2)
        bgtu    t0, t1, 3f
        addi    a2, a2, -1
        j       2b
3:      jr      s5

# Spells s1 in decimal. Returns the text in a1 and its length in a2.
.Lspell_int:
        mv      a0, s1
        li      a3, 10
        li      a4, 1
        bgez    s1, .Lspell_unsigned
        mv      s8, ra
        neg     a0, s1
        jal     .Lspell_unsigned
        addi    a1, a1, -1
        addi    a2, a2, 1
        li      t0, '-'
        sb      t0, 0(a1)
        jr      s8

# Spells a0 in base a3 with at least a4 digits. Returns the text in a1 and its length in a2.
.Lspell_unsigned:
        addi    a1, s11, TEXT_END
        li      a2, 0
1:      remu    t0, a0, a3
        divu    a0, a0, a3
        sltiu   t1, t0, 10
        addi    t0, t0, '0'
        bnez    t1, 2f
        addi    t0, t0, 39 - 32 * VENUS # on to the letters, which are capitals in Venus
2:      addi    a1, a1, -1
        addi    a2, a2, 1
        sb      t0, 0(a1)
        bnez    a0, 1b
        blt     a2, a4, 1b
        ret

# Returns in a2 the length of the string at a1.
.Lmeasure:
        addi    a2, a1, -1
1:      addi    a2, a2, 1
        lbu     t0, 0(a2)
        bnez    t0, 1b
        sub     a2, a2, a1
        ret
