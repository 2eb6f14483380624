# Two tasks share the processor. Neither knows of the other: a timer interrupt switches between them.
# Each prints its letter once in each of its turns, on QEMU's `virt` board.

        .equ FINISHER, 0x00100000
        .equ MTIMECMP, 0x02004000
        .equ MTIME,    0x0200bff8
        .equ UART,     0x10000000
        .equ SLICE,    10000            # a millisecond, at the timer's 10 MHz
        .equ TURNS,    10

        # A task's context has its pc, then x1 to x31, then the next task's context.
        .equ NEXT, 128

        .text
        .globl _start
_start: la      t0, switch
        csrw    mtvec, t0
        li      t0, 0x80                # the timer's interrupt
        csrs    mie, t0
        la      t6, first
        j       resume                  # `mret` enters user mode, where interrupts are always on

# A task, with its letter in a0.
task:   li      s0, -1
1:      lw      s1, turn
        beq     s1, s0, 1b
        mv      s0, s1
        li      t0, UART
        sb      a0, 0(t0)
        j       1b

switch: csrrw   t6, mscratch, t6        # t6 is now the context of the task that was running
        .irp    n, 1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30
        sw      x\n, 4*\n(t6)
        .endr
        csrr    t0, mscratch
        sw      t0, 4*31(t6)
        csrr    t0, mepc
        sw      t0, 0(t6)

        lw      t0, turn
        addi    t0, t0, 1
        sw      t0, turn, t1
        li      t1, TURNS
        beq     t0, t1, finish
        lw      t6, NEXT(t6)

resume: li      t0, MTIME
        lw      t1, 0(t0)
        li      t2, SLICE
        add     t1, t1, t2
        li      t0, MTIMECMP
        sw      t1, 0(t0)
        lw      t0, 0(t6)
        csrw    mepc, t0
        csrw    mscratch, t6
        .irp    n, 1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
        lw      x\n, 4*\n(t6)
        .endr
        mret

finish: li      t0, UART
        li      t1, '\n'
        sb      t1, 0(t0)
        li      t0, FINISHER
        li      t1, 0x5555
        sw      t1, 0(t0)

        .macro  context letter, next
        .word   task
        .zero   4*9
        .word   \letter                 # a0
        .zero   4*21
        .word   \next
        .endm

        .data
turn:   .word   0
first:  context 'A', second
second: context 'B', first
