# Runs a kernel on the `virt` board, under a timer that interrupts every PERIOD ticks, if that is not 0.
# It serves the kernel's two calls itself: `write` goes to the UART, and `exit` to the finisher.

        .equ FINISHER, 0x00100000
        .equ MTIMECMP, 0x02004000
        .equ MTIME,    0x0200bff8
        .equ UART,     0x10000000

        .text
        .globl reset
reset:  li      sp, 0x88000000
        la      t0, handler
        csrw    mtvec, t0
        li      t0, 0x6008              # floating point and interrupts on
        csrs    mstatus, t0
        .if PERIOD
        li      t0, 0x80
        csrs    mie, t0
        .endif
        tail    _start

        .balign 4
handler:
        addi    sp, sp, -16
        sw      t0, 0(sp)
        sw      t1, 4(sp)
        csrr    t0, mcause
        bgez    t0, call
        li      t0, MTIME
        lw      t1, 0(t0)
        addi    t1, t1, PERIOD
        li      t0, MTIMECMP
        sw      t1, 0(t0)
return: lw      t0, 0(sp)
        lw      t1, 4(sp)
        addi    sp, sp, 16
        mret

call:   li      t0, 93
        beq     a7, t0, exit
        li      a0, 0
1:      add     t1, a1, a0
        lbu     t1, 0(t1)
        li      t0, UART
        sb      t1, 0(t0)
        addi    a0, a0, 1
        bne     a0, a2, 1b
        csrr    t0, mepc
        addi    t0, t0, 4
        csrw    mepc, t0
        j       return

exit:   li      t0, FINISHER
        li      t1, 0x5555
        sw      t1, 0(t0)
