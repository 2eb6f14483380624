# The teaching dialects' console calls, sbrk and exit. Each does what sim/src/system does.
#
# A service has its arguments in s1, s2 and s3, and returns through s9. No file can be open, since
# the call that would open one stops the program.

        .equ    LINUX_HEAP_LIMIT, 0x40000000    # where QEMU keeps pages of its own

        .macro  service number, routine
        li      t1, \number
        beq     t0, t1, \routine
        .endm

# RARS reads 32 bits of each argument, on RV64 too.
        .macro  argument reg, slot
        .if RARS
        lwz     \reg, \slot(s0)
        .else
        lx      \reg, \slot(s0)
        .endif
        .endm

.Lserve_call:
        .if VENUS | VENUS164
        argument t0, FRAME_A0
        argument s1, FRAME_A1
        argument s2, FRAME_A2
        .else
        lx      t0, FRAME_A7(s0)
        argument s1, FRAME_A0
        argument s2, FRAME_A1
        argument s3, FRAME_A2
        service 63, .Lread
        service 64, .Lwrite
        service 93, .Lexit
        .endif
        .if RISCEMU
        service 94, .Lexit
        .else
        service 1, .Lprint_int
        service 4, .Lprint_string
        service 10, .Lexit_zero
        service 11, .Lprint_char
        .endif
        .if RARS | RIPES
        service 2, .Lprint_float
        service 34, .Lprint_hex
        service 35, .Lprint_binary
        service 36, .Lprint_unsigned
        service 57, .Ldone
        service 62, .Lfail
        .endif
        .if RARS
        service 3, .Lprint_double
        service 5, .Lread_int
        service 6, .Lread_float
        service 7, .Lread_double
        service 8, .Lread_string
        service 9, .Lsbrk
        service 12, .Lread_char
        .elseif RIPES
        service 80, .Lsucceed
        service 214, .Lbrk_below_stack
        .elseif VENUS
        service 5, .Latoi
        service 9, .Lsbrk
        service 17, .Lexit_aloud
        service 34, .Lprint_hex
        .irp    number, 14, 15, 16, 18, 19, 20
        service \number, .Lfail
        .endr
        .elseif VENUS164
        service 8, .Lcopy_lines
        service 9, .Lsbrk
        service 17, .Lexit_aloud
        service 18, .Lfill_line
        .endif
        mv      s1, t0
        spell   .Lcall
        jal     .Lcomplain
        jal     .Lspell_int
        jal     .Lcomplain
        spell   .Lneeds_rvkit
        j       .Lstop
.Lbad_input:
        spell   .Linput
        j       .Lstop
.Lbad_size:
        spell   .Lnegative_size
.Lstop:
        jal     .Lcomplain
        li      s1, STATUS_BAD_CALL
        j       .Lexit

.Lsucceed:
        li      a0, 0
        j       .Lanswer
.Lfail:
        li      a0, -1
.Lanswer:
        sx      a0, FRAME_A0(s0)
.Ldone:
        jr      s9

.Lexit_aloud:
        spell   .Lexited
        addi    a1, a1, VENUS164        # which has no newline before it
        addi    a2, a2, -VENUS164
        jal     .Lprint
        jal     .Lspell_int
        jal     .Lprint
        la      a1, .Lexited
        li      a2, 1
        jal     .Lprint
        j       .Lexit
.Lexit_zero:
        li      s1, 0
.Lexit:
        mv      a0, s1
        linux   93

.Lwrite:
        as_int  a0, s1
        mv      a1, s2
        as_int  a2, s3
        addi    t0, a0, -1
        sltiu   t0, t0, 2
        beqz    t0, .Lfail
        bltz    a2, .Lfail
        linux   64
        bgez    a0, .Lanswer
        spell   .Lbad_buffer
        j       .Lstop

.Lread:
        bnez    s1, .Lfail
        .if !RISCEMU
        as_int  s3, s3
        bltz    s3, .Lbad_size
        .endif
        .if RARS
        # Linux may refuse a buffer that is shorter than the length, though the input fits in it.
        li      a1, LINE
        li      a2, LINE_CAPACITY
        bleu    a2, s3, 1f
        mv      a2, s3
1:      li      a0, 0
        linux   63
        bltz    a0, .Lfail
        mv      s1, s2
        mv      s2, a0
        li      a1, LINE
        mv      a2, a0
        jal     .Lcopy_out
        .else
        jal     .Lread_into
        .endif
        j       .Lanswer

.Lprint_string:
        mv      a1, s1
        jal     .Lmeasure
        j       .Lprint_and_return

# The tools print characters and not bytes, so one past ASCII comes out in UTF-8.
.Lprint_char:
        li      t0, 0xff + 0xff00 * (VENUS | VENUS164)
        and     a0, s1, t0
        srli    t0, a0, 11
        li      t1, 0xd800 >> 11
        bne     t0, t1, 1f
        li      a0, '?'                 # half of a surrogate pair
1:      addi    a1, s11, TEXT_END
        li      a2, 1
        li      t1, 0                   # the first byte's mark
        sltiu   t0, a0, 0x80
        bnez    t0, 3f
        li      t1, -0x80
        li      t2, 0x40                # the first byte holds less than this
2:      andi    t0, a0, 0x3f
        ori     t0, t0, 0x80
        sb      t0, 0(a1)
        addi    a1, a1, -1
        addi    a2, a2, 1
        srli    a0, a0, 6
        srai    t1, t1, 1
        srli    t2, t2, 1
        bgeu    a0, t2, 2b
3:      or      a0, a0, t1
        sb      a0, 0(a1)
        j       .Lprint_and_return

.Lprint_int:
        .if RARS
        as_int  s1, s1
        .endif
        jal     .Lspell_int
        j       .Lprint_and_return
.Lprint_unsigned:
        li      a3, 10
        li      a4, 1
        j       1f
.Lprint_hex:
        spell   .Lhex
        jal     .Lprint
        li      a3, 16
        li      a4, 8 + (W - 8) * RIPES # which pads to a digit for each byte
        j       1f
.Lprint_binary:
        .if RIPES
        spell   .Lbinary
        jal     .Lprint
        .endif
        li      a3, 2
        li      a4, 32 + (XLEN - 32) * RIPES
1:      mv      a0, s1
        jal     .Lspell_unsigned
.Lprint_and_return:
        jal     .Lprint
        jr      s9

.Lsbrk:
        as_int  s1, s1
        .if RARS
        bltz    s1, .Lbad_size
        addi    s1, s1, 3
        andi    s1, s1, -4
        .else
        bltz    s1, .Ldone
        .endif
        lwz     s4, HEAP_END(s11)
        add     s5, s4, s1
        bltu    s5, s4, .Lfail
        j       .Lraise_break

.Lbrk_below_stack:
        lx      t0, FRAME_SP(s0)
        bltu    s1, t0, 1f
        spell   .Loverlap
        jal     .Lprint
        j       .Lfail
1:      lwz     t0, HEAP_END(s11)
        bleu    s1, t0, .Lsucceed
        li      s4, 0
        mv      s5, s1

# Raises the break to s5, and answers with s4.
.Lraise_break:
        mv      s6, s5
        page_up s6
        lwz     a0, MAPPED_END(s11)
        bleu    s6, a0, 2f
        .if BARE
        mv      a0, s6
        linux   214
        bne     a0, s6, .Lfail
        .else
        li      t0, LINUX_HEAP_LIMIT
        bgtu    s6, t0, .Lfail
        mv      a1, s6
        jal     __rvkit_map
        bltz    a0, .Lfail
        .endif
        sw      s6, MAPPED_END(s11)
2:      sw      s5, HEAP_END(s11)
        mv      a0, s4
        j       .Lanswer

.Latoi:
        mv      a1, s1
        jal     .Lmeasure
        add     a2, a1, a2
        jal     .Lparse
        j       .Lanswer

.Lread_int:
        jal     s5, .Lread_trimmed
        jal     .Lparse
        bnez    a1, .Lanswer
        j       .Lbad_input

# Gives the line's first character, which may take up to three bytes.
.Lread_char:
        jal     .Lread_line
        blez    a0, .Lbad_input
        lbu     a0, 0(a1)
        li      t1, 0x40                # the bit that says that another byte follows
        sltiu   t0, a0, 0xc0
        bnez    t0, .Lanswer
1:      addi    a1, a1, 1
        lbu     t0, 0(a1)
        andi    t0, t0, 0x3f
        slli    a0, a0, 6
        or      a0, a0, t0
        slli    t1, t1, 5
        and     t0, a0, t1
        bnez    t0, 1b
        addi    t1, t1, -1
        and     a0, a0, t1
        j       .Lanswer

.Lread_string:
        as_int  s7, s2
        jal     .Lread_line
        blez    s7, .Ldone
        addi    a2, a0, 1
        bnez    a2, 1f
        li      a2, 1                   # the end of the input reads as an empty line
1:      addi    s2, s7, -1
        jal     .Lcopy_out
        sb      zero, 0(s1)
        jr      s9

.Lfill_line:
        jal     s5, .Lnext_line
        j       .Lanswer

# Fills Venus164's line buffer, and gives what .Lread_line does. It returns through s5.
.Lnext_line:
        jal     .Lread_line
        addi    t0, a0, 1
        sw      t0, LINE_LENGTH(s11)
        sw      zero, LINE_COPIED(s11)
        jr      s5

# Copies s2 bytes to s1, from this line and from as many more as that takes, and adds a NUL.
.Lcopy_lines:
        mv      s7, s2                  # the bytes that are still wanted
1:      blez    s7, 3f
        lw      s4, LINE_COPIED(s11)
        lw      a2, LINE_LENGTH(s11)
        bne     a2, s4, 2f
        jal     s5, .Lnext_line
        bgez    a0, 1b
        j       3f
2:      sub     a2, a2, s4
        li      a1, LINE
        add     a1, a1, s4
        mv      s2, s7
        jal     .Lcopy_out
        add     s4, s4, a0
        sw      s4, LINE_COPIED(s11)
        sub     s7, s7, a0
        j       1b
3:      sb      zero, 0(s1)
        lx      a0, FRAME_A1(s0)
        sub     a0, s1, a0
        j       .Lanswer

        message .Lhex, "0x"
        message .Lbinary, "0b"
        message .Lexited, "\nExited with error code "
        message .Loverlap, "Error: Attempted to allocate memory overlapping stack segment\n"
        message .Lcall, "environment call "
        message .Lneeds_rvkit, " is not served outside rvkit: only console calls, sbrk and exit are\n"
        message .Lnegative_size, "a call was given a negative size\n"
        message .Lbad_buffer, "a call was given memory that it cannot access\n"
        message .Linput, "the input has ended, or is not what the call reads\n"
