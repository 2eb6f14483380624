# What lies round a program's own code: a caller for `main`, and the end of the text.

        .if HAND_WRITTEN
# A program that runs past its last instruction arrives here.
        .section .text.__rvkit_end, "axR"
__rvkit_end:
        .if RARS
        li      a0, 0
        .endif
        .if RARS | VENUS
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
        .if ARGUMENTS_ON_STACK
        lw      a0, 0(sp)
        addi    a1, sp, 4
        .endif
        call    __rvkit_entry
        li      a7, 93
        ecall
        .endif
