# Start-up code for C, and what picolibc expects of its host. Each routine is weak, so a program
# may bring its own, and the linker drops those that nothing uses.

        .macro  routine name
        .section .text.\name, "ax"
        .weak   \name
        .type   \name, @function
\name:
        .endm

        .macro  checked name, number
        routine \name
        li      a7, \number
        ecall
        tail    .Lset_errno
        .endm

        routine _start
        .option push
        .option norelax
        la      gp, __global_pointer$
        .option pop
        la      tp, __tls_base
        call    __libc_init_array
        lx      a0, 0(sp)
        addi    a1, sp, W
        call    main
        call    exit

        routine _exit
        addi    sp, sp, -16
        sw      a0, 0(sp)
        call    .Lflush
        lw      a0, 0(sp)
        li      a7, 94
        ecall

# Turns a Linux result in a0 into C's.
        .section .text.__rvkit_set_errno, "ax"
.Lset_errno:
        li      t0, -4096
        bleu    a0, t0, 1f
        neg     a0, a0
        la      t0, .Lrenumbered        # up to ERANGE the numbers are the same
2:      lbu     t1, 0(t0)
        addi    t0, t0, 2
        beqz    t1, 3f
        bne     t1, a0, 2b
        lbu     a0, -1(t0)
3:      lui     t0, %tprel_hi(errno)
        add     t0, t0, tp, %tprel_add(errno)
        sw      a0, %tprel_lo(errno)(t0)
        li      a0, -1
1:      ret

        # Linux's number, then picolibc's: ENAMETOOLONG, ENOSYS, ENOTEMPTY, ELOOP, EOVERFLOW, EILSEQ, EDQUOT.
        .section .rodata.__rvkit_errno, "a"
.Lrenumbered:
        .byte   36, 91, 38, 88, 39, 90, 40, 92, 75, 139, 84, 138, 122, 132, 0

        checked read, 63
        checked write, 64
        checked close, 57

        routine open
        mv      a3, a2
        andi    a2, a1, 0x643           # these flags have Linux's values
        srli    t0, a1, 4               # and O_EXCL does not
        andi    t0, t0, 0x80
        or      a2, a2, t0
        mv      a1, a0
        li      a0, -100                # AT_FDCWD
        li      a7, 56
        ecall
        tail    .Lset_errno

        .if XLEN == 64
        checked lseek, 62
        .else
        routine lseek
        addi    sp, sp, -16
        mv      a4, a2
        mv      a3, sp
        mv      a2, a1
        srai    a1, a1, 31
        li      a7, 62
        ecall
        bnez    a0, 1f
        lw      a0, 0(sp)
1:      addi    sp, sp, 16
        tail    .Lset_errno
        .endif

        routine sbrk
        mv      t1, a0
        li      a0, 0
        li      a7, 214
        ecall
        mv      t0, a0
        add     t1, a0, t1
        mv      a0, t1
        ecall
        bne     a0, t1, 1f
        mv      a0, t0
        ret
1:      li      a0, -12                 # ENOMEM
        tail    .Lset_errno

        .if XLEN == 64                  # either way it stores two 64-bit numbers
        .equ    CLOCK_GETTIME, 113
        .else
        .equ    CLOCK_GETTIME, 403
        .endif

        routine gettimeofday
        addi    sp, sp, -16
        mv      t1, a0
        li      a0, 0                   # CLOCK_REALTIME
        mv      a1, sp
        li      a7, CLOCK_GETTIME
        ecall
        lw      t0, 0(sp)
        sw      t0, 0(t1)
        lw      t0, 4(sp)
        sw      t0, 4(t1)
        lw      t0, 8(sp)
        li      t2, 1000
        divu    t0, t0, t2
        sx      t0, 8(t1)
        addi    sp, sp, 16
        ret

# What `clock` calls. It counts microseconds, all as the user's.
        routine times
        addi    sp, sp, -16
        mv      t1, a0
        li      a0, 2                   # CLOCK_PROCESS_CPUTIME_ID
        mv      a1, sp
        li      a7, CLOCK_GETTIME
        ecall
        lw      a0, 0(sp)
        li      t2, 1000000
        mul     a0, a0, t2
        lw      t0, 8(sp)
        li      t2, 1000
        divu    t0, t0, t2
        add     a0, a0, t0
        sx      a0, 0(t1)
        sx      zero, W(t1)
        sx      zero, 2 * W(t1)
        sx      zero, 3 * W(t1)
        addi    sp, sp, 16
        ret

# `abort` and `raise` end the program with the status that a shell shows for the signal.
        # Signal 0 only asks whether the process exists. The others are SIGURG, SIGCONT, SIGCHLD and SIGWINCH.
        .equ    HARMLESS_SIGNALS, 1 | 1 << 16 | 1 << 19 | 1 << 20 | 1 << 28

        routine getpid
        li      a0, 1
        ret

        routine kill
        addi    t0, a0, 1               # -1 and 0 are groups that hold this process
        li      a0, -22                 # EINVAL
        li      t1, 32
        bgeu    a1, t1, 1f
        li      a0, -3                  # ESRCH
        li      t1, 2
        bgtu    t0, t1, 1f
        li      a0, 0
        li      t0, HARMLESS_SIGNALS
        srl     t0, t0, a1
        andi    t0, t0, 1
        bnez    t0, 1f
        addi    a0, a1, 128
        tail    _exit
1:      tail    .Lset_errno

# Standard output is buffered by the line.
        .equ    OUTPUT_CAPACITY, 1024

        .section .text.__rvkit_put, "ax"
.Lput:
        la      t0, .Loutput
        lw      t1, 0(t0)
        add     t2, t0, t1
        sb      a0, 4(t2)
        addi    t1, t1, 1
        sw      t1, 0(t0)
        li      t2, '\n'
        beq     a0, t2, 1f
        li      t2, OUTPUT_CAPACITY
        beq     t1, t2, 1f
        li      a0, 0
        ret
1:      tail    .Lflush

        .section .text.__rvkit_flush, "ax"
.Lflush:
        la      t0, .Loutput
        lw      a2, 0(t0)
        beqz    a2, 1f
        sw      zero, 0(t0)
        addi    a1, t0, 4
        li      a0, 1
        li      a7, 64
        ecall
1:      li      a0, 0
        ret

        .section .text.__rvkit_put_error, "ax"
.Lput_error:
        li      a7, 64
        li      t1, 2
        j       1f
.Lget:
        li      a7, 63
        li      t1, 0
1:      addi    sp, sp, -16             # one byte, after what standard output still holds
        sx      ra, 8(sp)
        sh      a7, 6(sp)
        sh      t1, 4(sp)
        sb      a0, 0(sp)
        call    .Lflush
        lh      a7, 6(sp)
        lh      a0, 4(sp)
        mv      a1, sp
        li      a2, 1
        ecall
        mv      t0, a0
        lbu     a0, 0(sp)
        bgtz    t0, 2f
        li      a0, -2                  # _FDEV_EOF
2:      lx      ra, 8(sp)
        addi    sp, sp, 16
        ret

# A picolibc FILE: a pushed-back character, flags, then the functions that put, get and flush.
        .macro  stream name, flags, put, get, flush
        .section .data.\name, "aw"
        .weak   \name
        .balign W
\name:  .xword  \name + W
        .word   0, \flags
        .xword  \put, \get, \flush
        .endm

        stream  stdin, 1, 0, .Lget, 0
        stream  stdout, 2, .Lput, 0, .Lflush
        stream  stderr, 2, .Lput_error, 0, 0

        .section .bss.__rvkit_output, "aw", @nobits
        .balign 4
.Loutput:
        .zero   4 + OUTPUT_CAPACITY     # a count, then the bytes
