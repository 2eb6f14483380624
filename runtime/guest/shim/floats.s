# RARS's and Ripes's calls that print and read floating-point numbers, in the steps of
# sim/src/system/float_text.rs. They use integers alone, so they leave the program's flags alone.
#
# A number's bits are s7 halfwords at NUMBER: two for a float, four for a double. A decimal is exact:
# a word that counts its digits, and after it a byte for each, the least significant first.

        .equ    DECIMAL_SIZE, 2560
        .equ    MOST_DIGITS, 1000       # that are read
        .equ    MOST_EXPONENT, 400      # past this, a number is infinite or zero
        .equ    EXACT, LINE + LINE_CAPACITY + 16
        .equ    LOW, EXACT + DECIMAL_SIZE
        .equ    HIGH, LOW + DECIMAL_SIZE

        .macro  put character
        li      a0, \character
        jal     .Lput
        .endm

# On Spike no signal frame holds fa0. The words are `fsd` and `fld`, which only such a call runs.
        .macro  on_metal word
        .if BARE
        lw      t0, ON_METAL(s11)
        beqz    t0, 99f
        .word   \word
99:
        .endif
        .endm
        .equ    SAVE_FA0, 0x00a43027 | (FRAME_FA0 & 31) << 7 | FRAME_FA0 >> 5 << 25
        .equ    RESTORE_FA0, 0x00043507 | FRAME_FA0 << 20

.Lprint_float:
        li      s7, 2
        .if RIPES
        sw      s1, NUMBER(s11)
        .else
        j       1f
.Lprint_double:
        li      s7, 4
1:      on_metal SAVE_FA0
        lw      t0, FRAME_FA0(s0)
        lw      t1, FRAME_FA0 + 4(s0)
        sw      t0, NUMBER(s11)
        sw      t1, NUMBER + 4(s11)
        addi    t0, s7, -4
        addi    t1, t1, 1
        beqz    t0, 2f
        bnez    t1, .Lprint_nan         # a float that is not NaN-boxed
2:
        .endif
        jal     .Lformat
        lhu     s1, 0(s4)
        srl     s2, s1, s6
        and     s2, s2, s5              # the exponent's field
        li      t0, -1
        sll     t0, t0, s6
        not     t0, t0
        and     t0, t0, s1
        sh      t0, 0(s4)
        li      a1, 1
        li      a2, 0
        jal     .Lscale_number
        mv      s3, a3                  # nonzero if the fraction is
        bne     s2, s5, 1f
        bnez    s3, .Lprint_nan
1:      srli    s1, s1, 15
        .if RIPES
        or      t0, s2, s3
        beqz    t0, .Lprint_zero
        .endif
        beqz    s1, 2f
        put     '-'
2:      spell   .Linfinity
        beq     s2, s5, .Lprint_and_return
        or      t0, s2, s3
        beqz    t0, .Lprint_zero
        beqz    s2, 3f
        addi    s2, s2, -1
        lhu     t0, 0(s4)               # the hidden bit
        li      t1, 1
        sll     t1, t1, s6
        or      t0, t0, t1
        sh      t0, 0(s4)
3:      add     s2, s2, s8              # the number is its significand times 2 to this power

        # The number and the midpoints to its neighbours, in quarters of its last bit.
        li      a1, 1
        li      a2, -1
        jal     .Lscale_number
        snez    s3, a3                  # a power of two has half the margin
        li      a0, LOW
        li      a4, 3
        sub     a4, a4, s3
        jal     a7, .Lexpand
        li      a0, HIGH
        addi    a4, s3, 5
        jal     a7, .Lexpand
        li      a0, EXACT
        li      a4, 4
        jal     a7, .Lexpand
        li      s1, 2                   # how many digits follow the point
        sub     s1, s1, s2
        bgez    s1, 1f
        li      s1, 0
1:      lw      a1, -4(a0)

        # Choose s3, the place of the last digit that is kept.
        .if RIPES
        addi    s3, a1, -6
        .else
        blez    s2, .Lshortest
        slli    t0, s7, 4               # the bits of the fraction
        addi    t0, t0, -16
        add     t0, t0, s6
        add     t0, t0, s2
        li      t1, 63
        bge     t0, t1, .Lshortest
        mv      s3, s1
        addi    t0, s2, -2
        blez    t0, 1f
        li      t1, 1233                # the logarithm of 2, times 4096
        mul     t0, t0, t1
        srli    s3, t0, 12
        .endif
1:      bgtz    s3, 2f
        li      s3, 0
        j       .Lprint_decimal
2:      add     t0, a0, s3
        lbu     t0, -1(t0)
        li      t1, 5
        bgeu    t0, t1, .Lround_up
        j       .Lprint_decimal

        .if RARS
.Lshortest:
        li      a2, LOW
        li      a3, HIGH
        lw      s3, -4(a3)
        li      a4, 0                   # by how much the digits so far are above LOW's,
        li      a5, 0                   # and below HIGH's
1:      beqz    s3, .Lprint_decimal
        addi    s3, s3, -1
        .macro  add_gap gap, upper, lower
        li      t0, 10
        mul     \gap, \gap, t0
        add     t1, \upper, s3
        lbu     t1, 0(t1)
        add     \gap, \gap, t1
        add     t1, \lower, s3
        lbu     t1, 0(t1)
        sub     \gap, \gap, t1
        blt     \gap, t0, 99f
        li      \gap, 9
99:
        .endm
        add_gap a4, a0, a2
        add_gap a5, a3, a0
        addi    t0, s3, 2
        bgt     t0, a1, 1b
        mv      t0, a3
        mv      t1, s3
        jal     .Lhas_digits
        add     t2, t2, a5
        slti    t2, t2, 2
        beqz    t2, 2f
        beqz    a4, 1b
        j       .Lprint_decimal
2:      beqz    a4, .Lround_up
        beqz    s3, .Lprint_decimal
        mv      t0, a0                  # either way would do, so take the nearer, or the even one
        addi    t1, s3, -1
        jal     .Lhas_digits
        add     t0, a0, s3
        lbu     t1, 0(t0)
        andi    t1, t1, 1
        or      t2, t2, t1
        lbu     t1, -1(t0)
        add     t2, t2, t1
        slti    t2, t2, 6
        bnez    t2, .Lprint_decimal
        .endif

.Lround_up:
        add     t0, a0, s3
1:      lbu     t1, 0(t0)
        addi    t1, t1, 1
        sb      t1, 0(t0)
        addi    t1, t1, -10
        bnez    t1, .Lprint_decimal
        sb      zero, 0(t0)
        addi    t0, t0, 1
        j       1b

# Prints the digits at a0, of which there are a1 or one more, down to place s3. s1 is the units' place.
.Lprint_decimal:
        add     s2, a0, a1              # from here on these are addresses: of the first digit,
        add     s3, a0, s3              # of the last,
        add     s1, a0, s1              # and of the one before the point
        lbu     t0, 0(s2)
        seqz    t0, t0
        sub     s2, s2, t0
1:      lbu     t0, 0(s3)
        seqz    t0, t0
        add     s3, s3, t0
        bnez    t0, 1b
        sub     s5, s2, s1              # the exponent
        addi    t0, s5, 3 + RIPES
        sltiu   s6, t0, 10              # whether it is small enough to be left out
        bnez    s6, 2f
        mv      s1, s2
2:      bgeu    s2, s1, 3f
        mv      s2, s1
3:      li      a0, '0'
        bltu    s2, s3, 4f
        lbu     t0, 0(s2)
        add     a0, a0, t0
4:      jal     .Lput
        addi    s2, s2, -1
        bgeu    s2, s1, 3b
        addi    t0, s2, 1
        bne     t0, s1, 5f
        .if RIPES
        bltu    s2, s3, 6f
        .endif
        put     '.'
        j       3b
5:      bgeu    s2, s3, 3b
6:      bnez    s6, .Ldone
        .if RIPES
        put     'e'
        li      a0, '+'
        bgez    s5, 7f
        li      a0, '-'
        neg     s5, s5
7:      jal     .Lput
        mv      a0, s5
        li      a3, 10
        li      a4, 2
        jal     .Lspell_unsigned
        j       .Lprint_and_return
        .else
        put     'E'
        mv      s1, s5
        j       .Lprint_int
        .endif

.Lprint_nan:
        spell   .Lnan
        j       .Lprint_and_return
.Lprint_zero:
        spell   .Lzero
        j       .Lprint_and_return

        .if RARS
.Lread_float:
        li      s7, 2
        j       1f
.Lread_double:
        li      s7, 4
1:      jal     s5, .Lread_trimmed
        mv      a5, a1                  # the text, up to a6
        mv      a6, a2
        sb      zero, 0(a6)
        jal     .Lformat
        sw      zero, NUMBER(s11)
        sw      zero, NUMBER + 4(s11)
        jal     .Ltake_sign
        slli    s3, a4, 15
        spell   .Linfinity
        jal     .Lis_text
        beqz    a2, .Lgive_infinity
        spell   .Lnan
        jal     .Lis_text
        bnez    a2, 1f
        li      s3, 1                   # the quiet bit, in place of a sign
        sll     s3, s3, s6
        srli    s3, s3, 1
        j       .Lgive_infinity

1:      li      a0, EXACT
        jal     .Lclear
        li      s1, 0                   # how many digits follow the point
        li      a4, 0                   # whether it has been passed
        li      s2, 0                   # how many digits there are
2:      lbu     a2, 0(a5)
        li      t0, '.'
        bne     a2, t0, 3f
        bnez    a4, .Lbad_input
        li      a4, 1
        j       4f
3:      addi    a2, a2, -'0'
        li      a1, 10
        bgeu    a2, a1, 5f
        jal     .Lmultiply_add
        add     s1, s1, a4
        addi    s2, s2, 1
        li      t0, MOST_DIGITS
        bgt     s2, t0, .Lbad_input
4:      addi    a5, a5, 1
        j       2b
5:      beqz    s2, .Lbad_input
        lbu     t0, 0(a5)
        ori     t0, t0, 0x20
        li      t1, 'e'
        bne     t0, t1, 8f
        addi    a5, a5, 1
        jal     .Ltake_sign
        mv      t3, a5
        li      t2, 0
6:      lbu     t0, 0(a5)
        addi    t0, t0, -'0'
        bgeu    t0, a1, 7f
        addi    a5, a5, 1
        srli    t1, t2, 16              # a huge exponent stays huge
        bnez    t1, 6b
        mul     t2, t2, a1
        add     t2, t2, t0
        j       6b
7:      beq     a5, t3, .Lbad_input
        add     s1, s1, t2
        bnez    a4, 8f
        sub     s1, s1, t2
        sub     s1, s1, t2
8:      lbu     t0, 0(a5)               # Java takes a `d` or an `f` at the end
        ori     t0, t0, 0x22
        xori    t0, t0, 'f'
        seqz    t0, t0
        add     a5, a5, t0
        bne     a5, a6, .Lbad_input

        lw      t0, -4(a0)
        beqz    t0, .Lgive_number
        sub     t0, t0, s1
        li      t1, MOST_EXPONENT
        bgt     t0, t1, .Lgive_infinity
        neg     t1, t1
        blt     t0, t1, .Lgive_number
        li      s2, 0                   # the number is EXACT times 2 to this power
1:      li      a2, 0
        bgez    s1, 2f
        jal     .Lmultiply_add          # by 10
        addi    s1, s1, 1
        j       1b
2:      lw      t0, -4(a0)              # halve it until it is below 1
        ble     t0, s1, 3f
        li      a1, 5
        jal     .Lmultiply_add
        addi    s1, s1, 1
        addi    s2, s2, 1
        j       2b
3:      jal     a7, .Lnext_bit          # then move its bits into the significand
        lhu     t0, 0(s4)
        srl     t0, t0, s6
        bnez    t0, 4f
        beq     s2, s8, 4f
        li      a1, 2
        jal     .Lscale_number
        addi    s2, s2, -1
        j       3b
4:      mv      t0, a0                  # a2 is the first bit that does not fit
        lw      t1, -4(a0)
        jal     .Lhas_digits
        lhu     t0, NUMBER(s11)
        or      t2, t2, t0
        and     a2, a2, t2
        sub     s2, s2, s8
        addi    t0, s2, 1
        bge     t0, s5, .Lgive_infinity
        sll     s2, s2, s6
        lhu     t0, 0(s4)
        add     t0, t0, s2
        sh      t0, 0(s4)
        li      a1, 1
        jal     .Lscale_number
        j       .Lgive_number

.Lgive_infinity:
        sw      zero, NUMBER(s11)
        sw      zero, NUMBER + 4(s11)
        sll     t0, s5, s6
        sh      t0, 0(s4)
# Answers with NUMBER, and the bits of s3 in its highest halfword.
.Lgive_number:
        lhu     t0, 0(s4)
        or      t0, t0, s3
        sh      t0, 0(s4)
        lw      t0, NUMBER(s11)
        lw      t1, NUMBER + 4(s11)
        addi    t2, s7, -4
        beqz    t2, 1f
        li      t1, -1
1:      sw      t0, FRAME_FA0(s0)
        sw      t1, FRAME_FA0 + 4(s0)
        on_metal RESTORE_FA0
        jr      s9

# Moves a5 past a sign. a4 is 1 if that is a minus, and otherwise 0.
.Ltake_sign:
        lbu     t0, 0(a5)
        addi    t1, t0, -'+'
        addi    a4, t0, -'-'
        seqz    t1, t1
        seqz    a4, a4
        add     a5, a5, t1
        add     a5, a5, a4
        ret

# Makes a2 zero if the text from a5 up to a6 is the a2 bytes at a1.
.Lis_text:
        sub     t0, a6, a5
        bne     t0, a2, 2f
1:      add     t0, a1, a2
        add     t1, a5, a2
        lbu     t0, -1(t0)
        lbu     t1, -1(t1)
        bne     t0, t1, 2f
        addi    a2, a2, -1
        bnez    a2, 1b
2:      ret

# Doubles the decimal at a0, which has s1 digits after its point and is below 1. Takes off its
# whole part, and gives that in a2. It returns through a7.
.Lnext_bit:
        li      a1, 2
        li      a2, 0
        jal     .Lmultiply_add
        add     t0, a0, s1
        lbu     a2, 0(t0)
        sb      zero, 0(t0)
        beqz    a2, 1f
        sw      s1, -4(a0)
1:      jr      a7

# Makes t2 1 if any of the t1 digits from t0 is not zero, and otherwise 0.
.Lhas_digits:
        li      t2, 0
1:      beqz    t1, 2f
        addi    t1, t1, -1
        add     t2, t0, t1
        lbu     t2, 0(t2)
        beqz    t2, 1b
        li      t2, 1
2:      ret
        .endif

# Describes a number of s7 halfwords. s4 is the address of the highest, s6 the bits of the fraction
# in that, s5 the exponent's field with every bit set, and s8 the exponent of the least number.
.Lformat:
        slli    s4, s7, 1
        add     s4, s4, s11
        addi    s4, s4, NUMBER - 2
        li      s6, 7
        li      s5, 0xff
        li      s8, -149
        addi    t0, s7, -2
        beqz    t0, 1f
        li      s6, 4
        li      s5, 0x7ff
        li      s8, -1074
1:      ret

# Multiplies NUMBER by a1, and adds a2. a3 has the bits that any halfword has both before and after.
.Lscale_number:
        addi    t0, s11, NUMBER
        li      a3, 0
1:      lhu     t1, 0(t0)
        mul     t2, t1, a1
        add     a2, a2, t2
        sh      a2, 0(t0)
        and     t1, t1, a2
        or      a3, a3, t1
        srai    a2, a2, 16
        addi    t0, t0, 2
        bleu    t0, s4, 1b
        ret

# Makes the decimal at a0 four times NUMBER plus a4, times 2 to the power of s2 - 2. For a negative
# power that is to multiply by 5, and leave the point to the caller. It returns through a7.
.Lexpand:
        jal     .Lclear
        mv      a5, s4
        li      a1, 65536
1:      lhu     a2, 0(a5)
        jal     .Lmultiply_add
        addi    a5, a5, -2
        addi    t0, s11, NUMBER
        bgeu    a5, t0, 1b
        li      a1, 4
        mv      a2, a4
        jal     .Lmultiply_add
        li      a1, 2
        addi    a5, s2, -2
        bgez    a5, 3f
        li      a1, 5
        neg     a5, a5
2:      jal     .Lmultiply_add
        addi    a5, a5, -1
3:      bnez    a5, 2b
        jr      a7

# Makes the decimal at a0 zero.
.Lclear:
        li      t0, DECIMAL_SIZE
        add     t0, t0, a0
1:      addi    t0, t0, -4
        sw      zero, -4(t0)
        bne     t0, a0, 1b
        ret

# Multiplies the decimal at a0 by a1, and adds a2, which it leaves at zero.
.Lmultiply_add:
        lw      t1, -4(a0)
        add     t1, t1, a0
        mv      t0, a0
        li      t3, 10
        j       2f
1:      lbu     t2, 0(t0)
        mul     t2, t2, a1
        add     t2, t2, a2
        divu    a2, t2, t3
        remu    t2, t2, t3
        sb      t2, 0(t0)
        addi    t0, t0, 1
2:      bltu    t0, t1, 1b
        bnez    a2, 1b
        sub     t0, t0, a0
        sw      t0, -4(a0)
        ret

# Prints the byte in a0.
.Lput:
        addi    a1, s11, TEXT_END
        sb      a0, 0(a1)
        li      a2, 1
        j       .Lprint

        .if RIPES
        message .Lnan, "nan"
        message .Linfinity, "inf"
        message .Lzero, "0"
        .else
        message .Lnan, "NaN"
        message .Linfinity, "Infinity"
        message .Lzero, "0.0"
        .endif
