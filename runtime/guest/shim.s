# The teaching dialects' console calls, sbrk and exit, for hosts other than rvkit.
#
# Such a program has a reserved illegal word for each `ecall`, so its call numbers never reach
# Linux, where some would act on the host's files. The trap arrives at __rvkit_serve.

        .equ    LINUX_HEAP_LIMIT, 0x40000000    # where QEMU keeps pages of its own

        .macro  service number, routine
        li      t1, \number
        beq     t0, t1, \routine
        .endm

        .macro  linux number
        li      a7, \number
        jal     .Llinux
        .endm

        .macro  message name, text
\name:  .ascii  "\text"
\name\()_end:
        .endm

        .macro  spell name
        la      a1, \name
        la      a2, \name\()_end
        sub     a2, a2, a1
        .endm

__rvkit_start_heap:
        mv      s9, ra
        la      s4, _end
        addi    s5, s4, -1
        li      t0, HEAP_ALIGNMENT - 1
        or      s5, s5, t0
        addi    s5, s5, 1
        at_least s5, LOWEST_HEAP
        sw      s5, HEAP_END(s11)
        page_up s4
        .if ALWAYS_MAPPED_END
        at_least s4, ALWAYS_MAPPED
        li      a0, ALWAYS_MAPPED       # QEMU holds the gap below the data, with no access
        sub     a1, s4, a0
        li      a2, 3
        linux   226                     # mprotect
        mv      a0, s4
        at_least s4, ALWAYS_MAPPED_END
        mv      a1, s4
        jal     __rvkit_map
        .endif
        sw      s4, MAPPED_END(s11)
        jr      s9

# Serves the call in the frame, and moves its pc on. A service has its arguments in s1, s2 and s3,
# and returns through s9.
__rvkit_serve:
        mv      s9, ra
        lw      t0, 0(s0)
        addi    t0, t0, 4
        sw      t0, 0(s0)
        .if VENUS
        lw      t0, FRAME_A0(s0)
        lw      s1, FRAME_A1(s0)
        lw      s2, FRAME_A2(s0)
        service 5, .Latoi
        service 17, .Lexit_aloud
        .if VENUS164
        service 8, .Lcopy_line
        service 18, .Lfill_line
        .endif
        .else
        lw      t0, FRAME_A7(s0)
        lw      s1, FRAME_A0(s0)
        lw      s2, FRAME_A1(s0)
        lw      s3, FRAME_A2(s0)
        service 63, .Lread
        service 64, .Lwrite
        service 93, .Lexit
        service 94, .Lexit
        .endif
        .if RARS
        service 5, .Lread_int
        service 8, .Lread_string
        service 12, .Lread_char
        service 35, .Lprint_binary
        service 36, .Lprint_unsigned
        .endif
        .if RARS | VENUS
        service 1, .Lprint_int
        service 4, .Lprint_string
        service 9, .Lsbrk
        service 10, .Lexit_zero
        service 11, .Lprint_char
        service 34, .Lprint_hex
        .endif
        mv      s1, t0
.Lunknown:
        spell   .Lcall
        jal     .Lcomplain
        jal     .Lspell_int
        jal     .Lcomplain
        spell   .Lneeds_rvkit
.Lstop:
        jal     .Lcomplain
        li      s1, STATUS_BAD_CALL
        j       .Lexit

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
        li      s4, 64
        j       1f
.Lread:
        li      s4, 63
        .if !RARS
        beqz    s1, .Lread_to_newline
        .endif
1:      mv      a0, s1
        mv      a1, s2
        mv      a2, s3
        mv      a7, s4
        li      t0, 2
        bgtu    s1, t0, .Lfail
        jal     .Llinux
        bgez    a0, .Lanswer
.Lfail:
        li      a0, -1
.Lanswer:
        sw      a0, FRAME_A0(s0)
        jr      s9

.Lread_to_newline:
        jal     .Lread_into
        j       .Lanswer

.Lprint_string:
        mv      a1, s1
        jal     .Lmeasure
        j       .Lprint_and_return
.Lprint_char:
        addi    a1, s11, TEXT_END
        sb      s1, 0(a1)
        li      a2, 1
        j       .Lprint_and_return
.Lprint_int:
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
        li      a4, 8
        j       1f
.Lprint_binary:
        li      a3, 2
        li      a4, 32
1:      mv      a0, s1
        jal     .Lspell_unsigned
.Lprint_and_return:
        jal     .Lprint
        jr      s9

.Lsbrk:
        .if VENUS
        bgez    s1, 1f
        jr      s9
        .else
        spell   .Lnegative_size
        bltz    s1, .Lstop
        addi    s1, s1, 3
        andi    s1, s1, -4
        .endif
1:      lw      s4, HEAP_END(s11)
        add     s5, s4, s1
        bltu    s5, s4, .Lfail
        mv      s6, s5
        page_up s6
        lw      a0, MAPPED_END(s11)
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
        jal     .Lread_line
        bltz    a0, .Lbad_input
        add     a2, a1, a0
        li      t1, ' '
1:      beq     a1, a2, .Lbad_input     # drop the white space at both ends
        lbu     t0, 0(a1)
        bgtu    t0, t1, 2f
        addi    a1, a1, 1
        j       1b
2:      lbu     t0, -1(a2)
        bgtu    t0, t1, 3f
        addi    a2, a2, -1
        j       2b
3:      jal     .Lparse
        bnez    a1, .Lanswer
.Lbad_input:
        spell   .Linput
        j       .Lstop

.Lread_char:
        jal     .Lread_line
        bltz    a0, .Lbad_input
        lbu     a0, 0(a1)
        j       .Lanswer

.Lread_string:
        mv      s7, s2
        jal     .Lread_line
        blez    s7, 2f
        addi    a2, a0, 1
        bnez    a2, 1f
        li      a2, 1                   # the end of the input reads as an empty line
1:      addi    s2, s7, -1
        jal     .Lcopy_out
        sb      zero, 0(s1)
2:      jr      s9

.Lfill_line:
        jal     .Lread_line
        addi    t0, a0, 1
        sw      t0, LINE_LENGTH(s11)
        sw      zero, LINE_COPIED(s11)
        bltz    a0, .Lanswer
        mv      a0, t0
        j       .Lanswer

.Lcopy_line:
        lw      s4, LINE_COPIED(s11)
        lw      a2, LINE_LENGTH(s11)
        sub     a2, a2, s4
        li      a1, LINE
        add     a1, a1, s4
        jal     .Lcopy_out
        add     s4, s4, a0
        sw      s4, LINE_COPIED(s11)
        j       .Lanswer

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

# Writes a2 bytes from a1, to standard error or to standard output.
.Lcomplain:
        li      a0, 2
        j       1f
.Lprint:
        li      a0, 1
1:      li      a7, 64
.Llinux:
        .if BARE
        lw      t0, ON_METAL(s11)
        bnez    t0, __rvkit_kernel
        .endif
        ecall
        ret

        message .Lhex, "0x"
        message .Lexited, "\nExited with error code "
        message .Lcall, "environment call "
        message .Lneeds_rvkit, " is not served outside rvkit: only console calls, sbrk and exit are\n"
        message .Lnegative_size, "sbrk was given a negative size\n"
        message .Linput, "the input has ended, or is not what the call reads\n"
        .balign 4
