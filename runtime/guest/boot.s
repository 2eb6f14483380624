# The entry on QEMU and Spike. It gives the program the memory and the registers that rvkit
# gives it; rvkit itself reads the two words before the entry, and skips all of this.
#
# Throughout the boot code s11 holds SCRATCH, and s0 a frame: the program's pc, then xN at 4 * N.

        .option norelax                 # gp is the program's

        .equ    PROXY_BLOCK, 128        # eight 64-bit words for Spike's system-call proxy
        .equ    TRAP_FRAME, 256
        .equ    ON_METAL, 384           # nonzero on Spike
        .equ    KERNEL_BREAK, 388
        .equ    HEAP_END, 392
        .equ    MAPPED_END, 396
        .equ    LINE_LENGTH, 400
        .equ    LINE_COPIED, 404
        .equ    TEXT_END, 512           # numbers are spelled backwards from here
        .equ    LINE, SCRATCH + 4096
        .equ    LINE_CAPACITY, 1 << 20

        .equ    FRAME_A0, 40
        .equ    FRAME_A1, 44
        .equ    FRAME_A2, 48
        .equ    FRAME_A7, 68

        .equ    UCONTEXT_FRAME, 160
        .equ    SIGILL, 4
        .equ    SIGTRAP, 5
        .equ    STATUS_BAD_CALL, 128 + 31

        .macro  page_up reg
        addi    \reg, \reg, -1
        srli    \reg, \reg, 12
        addi    \reg, \reg, 1
        slli    \reg, \reg, 12
        .endm

        .macro  at_least reg, floor
        li      t0, \floor
        bgeu    \reg, t0, 99f
        mv      \reg, t0
99:
        .endm

        .section .text.__rvkit_boot, "axR"
        .word   BOOT_MARK
.Lfirst_pc:
        .if CALLS_MAIN
        .word   __rvkit_main
        .else
        .word   __rvkit_entry
        .endif
        .globl  __rvkit_start
__rvkit_start:
        li      s11, SCRATCH
        li      s1, FIRST_SP
        li      s2, 0                   # a0 and a1 at the program's entry
        li      s3, 0
        .if BARE
        beqz    sp, __rvkit_machine_boot
        .endif
        mv      a0, s11
        li      a1, SCRATCH_END
        jal     __rvkit_map
        li      a0, STACK_BOTTOM
        li      a1, STACK_TOP
        jal     __rvkit_map
        .if ARGUMENTS_IN_REGISTERS
        jal     __rvkit_push_arguments
        .endif

        # The handler has a stack of its own, since the program's sp may hold anything.
        li      t0, SCRATCH_END - 65536
        li      t1, 65536
        sw      t0, 0(s11)
        sw      t1, 8(s11)
        mv      a0, s11
        li      a1, 0
        li      a7, 132                 # sigaltstack
        ecall
        .if TEACHING
        li      a0, SIGTRAP
        la      a1, .Lon_breakpoint
        jal     .Lset_handler
        .endif
        li      a0, SIGILL
        la      a1, .Lon_illegal
        jal     .Lset_handler
        # Only a return from a signal can set the pc and every register at once.
.Lenter:
        .word   TEACHING_WORD

# The teaching tools run on after an `ebreak`.
.Lon_breakpoint:
        lw      t0, UCONTEXT_FRAME(a2)
        addi    t0, t0, 4
        sw      t0, UCONTEXT_FRAME(a2)
        ret

.Lon_illegal:
        li      s11, SCRATCH
        addi    s0, a2, UCONTEXT_FRAME
        mv      s10, ra
        lw      t0, 0(s0)
        la      t1, .Lenter
        bne     t0, t1, 1f
        jal     __rvkit_first_frame
        .if TEACHING
        jr      s10
1:      lw      t0, 0(t0)
        li      t1, TEACHING_WORD
        bne     t0, t1, 2f
        jal     __rvkit_serve
        jr      s10
        .else
1:
        .endif
2:      li      a0, SIGILL              # from now on an illegal instruction is fatal
        li      a1, 0
        mv      ra, s10

# Makes a1 the handler of the signal in a0.
.Lset_handler:
        li      t0, 0x08000004          # SA_ONSTACK | SA_SIGINFO
        sw      a1, 0(s11)
        sw      t0, 4(s11)
        sw      zero, 8(s11)
        mv      a1, s11
        li      a2, 0
        li      a3, 8
        li      a7, 134                 # rt_sigaction
        ecall
        ret

# Fills the frame for the program's first instruction, with sp, a0 and a1 from s1, s2 and s3.
__rvkit_first_frame:
        addi    t0, s0, 128
1:      addi    t0, t0, -4
        sw      zero, 0(t0)
        bne     t0, s0, 1b
        lw      t0, .Lfirst_pc
        sw      t0, 0(s0)
        sw      s1, 8(s0)
        li      t0, FIRST_GP
        sw      t0, 12(s0)
        sw      s2, FRAME_A0(s0)
        sw      s3, FRAME_A1(s0)
        .if TEACHING
        j       __rvkit_start_heap
        .else
        ret
        .endif

# Maps zeros from a0 up to a1, both whole pages.
__rvkit_map:
        sub     a1, a1, a0
        li      a2, 3                   # PROT_READ | PROT_WRITE
        li      a3, 0x32                # MAP_PRIVATE | MAP_FIXED | MAP_ANONYMOUS
        li      a4, -1
        li      a5, 0
        li      a7, 222
        ecall
        ret

        .if ARGUMENTS_IN_REGISTERS
# Copies Linux's arguments, at sp, below s1. Leaves their number in s2 and their table in s3.
__rvkit_push_arguments:
        lw      t0, 0(sp)
        addi    t0, t0, -SKIPPED_ARGUMENTS
        blez    t0, 5f
        mv      s2, t0
        addi    t1, sp, 4 + 4 * SKIPPED_ARGUMENTS
        slli    t0, t0, 2
        add     t2, t1, t0
1:      addi    t2, t2, -4              # each string, from the last
        lw      t3, 0(t2)
        mv      t4, t3
2:      lbu     t5, 0(t4)
        addi    t4, t4, 1
        bnez    t5, 2b
3:      addi    t4, t4, -1
        addi    s1, s1, -1
        lbu     t5, 0(t4)
        sb      t5, 0(s1)
        bne     t4, t3, 3b
        sw      s1, 0(t2)
        bne     t2, t1, 1b
        sub     s1, s1, t0              # then the table, with a null after it
        addi    s1, s1, -4
        andi    s1, s1, -16
        mv      s3, s1
4:      addi    t0, t0, -4
        add     t2, t1, t0
        lw      t3, 0(t2)
        add     t2, s3, t0
        sw      t3, 0(t2)
        bnez    t0, 4b
5:      ret
        .endif
