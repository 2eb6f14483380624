# What lies round a program's own code: a caller for `main`, and the end of the text.

        .if HAND_WRITTEN
# A program that runs past its last instruction arrives here.
        .section .text.__rvkit_end, "axR"
__rvkit_end:
        .if ENDS_WITH_ZERO
        li      a0, 0
        .endif
        .if !ENDS_WITH_FAULT
        li      a7, 93
        ecall
        .else
        unimp
        .endif
        .endif

        .if CALLS_MAIN
# Calls `main`, whose result is the exit status.
        .section .text.__rvkit_main, "ax"
        .if !BOOTS
        .globl  __rvkit_start
__rvkit_start:
        .endif
__rvkit_main:
        .if THREAD_LOCALS
        la      tp, __tls_base
        .endif
        .if CONSTRUCTORS
        .irp    array, preinit_array, init_array
        la      s0, __\array\()_start
        la      s1, __\array\()_end
1:      beq     s0, s1, 2f
        lx      t1, 0(s0)
        addi    s0, s0, W
        jalr    t1
        j       1b
2:
        .endr
        .endif
        .if ARGUMENTS_ON_STACK
        lx      a0, 0(sp)
        addi    a1, sp, W
        .endif
        call    __rvkit_entry
        .if CONSTRUCTORS
        mv      s2, a0                  # the destructors run last to first
        la      s0, __fini_array_end
        la      s1, __fini_array_start
1:      beq     s0, s1, 2f
        addi    s0, s0, -W
        lx      t1, 0(s0)
        jalr    t1
        j       1b
2:      mv      a0, s2
        .endif
        li      a7, 93
        ecall
        .endif
