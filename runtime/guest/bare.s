# A kernel for Spike, which has none: the program runs in user mode, with Linux's page
# permissions and its read, write, brk and exit.

        .equ    MAX_HEAP, 1 << 30
        .equ    EBADF, 9
        .equ    EFAULT, 14

        .macro  each_register operation
        .irp    n, 1, 2, 3, 4, 5, 6, 7, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
        \operation x\n, W * \n(s0)
        .endr
        .endm

        .globl  tohost, fromhost
        .set    tohost, SCRATCH
        .set    fromhost, SCRATCH + 64
        .size   tohost, 8
        .size   fromhost, 8
__rvkit_machine_boot:
        sw      s11, ON_METAL(s11)
        li      t1, -1
        csrw    mcounteren, t1
        la      t0, 1f                  # a core with no supervisor mode traps on the next one
        csrw    mtvec, t0
        csrw    scounteren, t1
1:      la      t0, .Ltrap
        csrw    mtvec, t0
        li      t0, 3 << 11             # mret goes to user mode
        csrc    mstatus, t0
        li      t0, 1 << 9 | 1 << 13    # the vector and floating-point units are on, if there are any
        csrs    mstatus, t0

        # Text, read-only data, data with the heap, and the stack. Each region ends at its pmpaddr.
        li      t0, BARE_BASE >> 2
        csrw    pmpaddr0, t0
        la      t0, _etext
        page_up t0
        srli    t0, t0, 2
        csrw    pmpaddr1, t0
        la      t0, __data_start
        srli    t0, t0, 12
        slli    t0, t0, 10
        csrw    pmpaddr2, t0
        li      t0, STACK_BOTTOM >> 2
        csrw    pmpaddr4, t0
        li      t0, STACK_TOP >> 2
        csrw    pmpaddr5, t0
        .equ    PMP_RIGHTS, 0x0b000b090d00      # from the low byte: off, RX, R, RW, off, RW
        .if XLEN == 64
        li      t0, PMP_RIGHTS
        .else
        li      t0, PMP_RIGHTS >> 32
        csrw    pmpcfg1, t0
        li      t0, PMP_RIGHTS & 0xffffffff
        .endif
        csrw    pmpcfg0, t0
        la      a0, _end
        page_up a0
        jal     .Lset_break

        addi    s0, s11, TRAP_FRAME
        li      sp, SCRATCH_END
        jal     __rvkit_first_frame
.Lresume:
        lx      t0, 0(s0)
        csrw    mepc, t0
        csrw    mscratch, s0
        each_register lx
        lx      s0, 8 * W(s0)
        mret

.Ltrap:
        csrrw   s0, mscratch, s0
        each_register sx
        csrr    t0, mscratch
        sx      t0, 8 * W(s0)
        csrr    t0, mepc
        sx      t0, 0(s0)
        li      s11, SCRATCH
        li      sp, SCRATCH_END
        csrr    t1, mcause
        li      t2, 8
        bne     t1, t2, .Lfault
        addi    t0, t0, 4
        sx      t0, 0(s0)
        jal     __rvkit_kernel
        sx      a0, FRAME_A0(s0)
        j       .Lresume

.Lfault:
        .if IGNORES_EBREAK
        addi    a2, s0, -UCONTEXT_FRAME
        la      ra, .Lresume
        li      t2, 3
        beq     t1, t2, __rvkit_skip_ebreak
        .endif
        .if TEACHING
        la      ra, .Lresume
        li      t2, 2
        bne     t1, t2, 1f
        jal     s7, __rvkit_serve
1:      csrr    t1, mcause
        .endif
        la      t0, .Lsignals
        andi    t1, t1, 7
        add     t0, t0, t1
        lbu     a0, 0(t0)
        addi    a0, a0, 128
        li      a7, 93

# Serves the Linux call in a7. It changes a0 and the t registers.
__rvkit_kernel:
        li      t0, 214
        beq     a7, t0, .Lbrk
        addi    t0, a7, -63
        sltiu   t0, t0, 2
        bnez    t0, .Ltransfer
        addi    t0, a7, -93
        sltiu   t0, t0, 2
        bnez    t0, 1f
        li      a0, STATUS_BAD_CALL
1:      andi    a0, a0, 255
        li      a7, 93
.Lproxy:
        sw      zero, PROXY_BLOCK + 4(s11)      # the last result may have filled the upper half
        sx      a7, PROXY_BLOCK(s11)
        sx      a0, PROXY_BLOCK + 8(s11)
        sx      a1, PROXY_BLOCK + 16(s11)
        sx      a2, PROXY_BLOCK + 24(s11)
        addi    t0, s11, PROXY_BLOCK
        sx      t0, tohost - SCRATCH(s11)
1:      lw      t0, fromhost - SCRATCH(s11)
        beqz    t0, 1b
        sw      zero, fromhost - SCRATCH(s11)
        lw      a0, PROXY_BLOCK(s11)
        ret

# read and write. The proxy would abort at a bad buffer, where Linux returns an error.
.Ltransfer:
        sltiu   t0, a0, 3
        li      t3, -EBADF
        beqz    t0, 3f
        beqz    a2, .Lproxy
        li      t3, -EFAULT
        li      t0, BARE_BASE
        csrr    t2, pmpaddr3
        slli    t2, t2, 2
        jal     t4, 1f
        li      t0, STACK_BOTTOM
        li      t2, STACK_TOP
        jal     t4, 1f
        mv      t0, s11
        li      t2, SCRATCH_END
        jal     t4, 1f
3:      mv      a0, t3
        ret
1:      bltu    a1, t0, 2f              # on to the proxy if the buffer lies in t0..t2
        bgeu    a1, t2, 2f
        sub     t2, t2, a1
        bleu    a2, t2, .Lproxy
        mv      a2, t2                  # a read that would run past the end is a short one
        addi    t0, a7, -63
        beqz    t0, .Lproxy
        j       3b
2:      jr      t4

.Lbrk:
        lwz     t1, KERNEL_BREAK(s11)
        la      t0, _end
        page_up t0
        sub     t0, a0, t0
        li      t2, MAX_HEAP
        bleu    t0, t2, 2f
        mv      a0, t1
        ret
1:      addi    t1, t1, -1              # what is given back must later read as zero
        sb      zero, 0(t1)
2:      bltu    a0, t1, 1b
.Lset_break:
        sw      a0, KERNEL_BREAK(s11)
        mv      t0, a0
        page_up t0
        srli    t0, t0, 2
        csrw    pmpaddr3, t0
        ret

# The signal for each cause of a trap.
.Lsignals:
        .byte   11, 11, 4, 5, 7, 11, 7, 11
