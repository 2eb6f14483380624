# The entry on QEMU and Spike. It gives the program the memory and the registers that rvkit
# gives it; rvkit itself reads the two words before the entry, and skips all of this.
#
# Throughout the boot code s11 holds SCRATCH, and s0 a frame, laid out as Linux does for a signal:
# the program's pc, then xN at W * N, then the floating-point registers.

        .option norelax                 # gp is the program's

        .equ    PROXY_BLOCK, 128        # eight 64-bit words for Spike's system-call proxy
        .equ    TRAP_FRAME, 256
        .equ    ON_METAL, 768           # nonzero on Spike
        .equ    KERNEL_BREAK, 772
        .equ    SHIM_STATE, 800

        .equ    FRAME_SP, 2 * W
        .equ    FRAME_GP, 3 * W
        .equ    FRAME_A0, 10 * W
        .equ    FRAME_A1, 11 * W
        .equ    FRAME_A2, 12 * W
        .equ    FRAME_A7, 17 * W
        .equ    FRAME_FA0, 32 * W + 10 * 8

        .equ    UCONTEXT_FRAME, 144 + 4 * W
        .equ    SIGILL, 4
        .equ    SIGTRAP, 5
        .equ    STATUS_BAD_CALL, 128 + 31

        .macro  page_down reg
        srli    \reg, \reg, 12
        slli    \reg, \reg, 12
        .endm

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
        .balign 4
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
        sx      t0, 0(s11)
        sx      t1, 2 * W(s11)
        mv      a0, s11
        li      a1, 0
        li      a7, 132                 # sigaltstack
        ecall
        .if IGNORES_EBREAK
        li      a0, SIGTRAP
        la      a1, __rvkit_skip_ebreak
        jal     .Lset_handler
        .endif
        li      a0, SIGILL
        la      a1, .Lon_illegal
        jal     .Lset_handler
        # Only a return from a signal can set the pc and every register at once.
.Lenter:
        .word   TRAPPING_ECALL

# Moves the pc of the context in a2 past an `ebreak`, which may be compressed.
__rvkit_skip_ebreak:
        lx      t0, UCONTEXT_FRAME(a2)
        lbu     t1, 0(t0)
        andi    t1, t1, 1
        slli    t1, t1, 1
        add     t0, t0, t1
        addi    t0, t0, 2
        sx      t0, UCONTEXT_FRAME(a2)
        ret

.Lon_illegal:
        li      s11, SCRATCH
        addi    s0, a2, UCONTEXT_FRAME
        lx      t0, 0(s0)
        la      t1, .Lenter
        beq     t0, t1, __rvkit_first_frame
        .if TEACHING
        jal     s7, __rvkit_serve
        .endif
        li      a0, SIGILL              # the instruction runs again, and is now fatal
        li      a1, 0

# Makes a1 the handler of the signal in a0.
.Lset_handler:
        li      t0, 0x08000004          # SA_ONSTACK | SA_SIGINFO
        sx      a1, 0(s11)
        sx      t0, W(s11)
        sx      zero, 2 * W(s11)
        mv      a1, s11
        li      a2, 0
        li      a3, 8
        li      a7, 134                 # rt_sigaction
        ecall
        ret

# Fills the frame for the program's first instruction, with sp, a0 and a1 from s1, s2 and s3.
__rvkit_first_frame:
        addi    t0, s0, 32 * W
1:      addi    t0, t0, -W
        sx      zero, 0(t0)
        bne     t0, s0, 1b
        lwz     t0, .Lfirst_pc
        sx      t0, 0(s0)
        sx      s1, FRAME_SP(s0)
        li      t0, FIRST_GP
        sx      t0, FRAME_GP(s0)
        sx      s2, FRAME_A0(s0)
        sx      s3, FRAME_A1(s0)
        .if TEACHING
        j       __rvkit_start_shim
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
# Copies Linux's arguments, at sp, to where the dialect has them. Moves s1, the program's sp, below
# them, and leaves their number in s2 and their table in s3.
__rvkit_push_arguments:
        lx      t0, 0(sp)
        addi    t0, t0, -SKIPPED_ARGUMENTS
        blez    t0, 6f
        mv      s2, t0
        addi    t2, sp, W + W * SKIPPED_ARGUMENTS
        li      t6, STRINGS_END
1:      lx      t3, 0(t2)               # each string, from its end
        mv      t4, t3
2:      lbu     t5, 0(t4)
        addi    t4, t4, 1
        bnez    t5, 2b
3:      addi    t4, t4, -1
        addi    t6, t6, -1
        lbu     t5, 0(t4)
        sb      t5, 0(t6)
        bne     t4, t3, 3b
        sx      t6, 0(t2)
        addi    t2, t2, W
        addi    t0, t0, -1
        bnez    t0, 1b
        andi    t6, t6, -4              # then the table, from the null at its end
        addi    t6, t6, -4
        bleu    s1, t6, 4f
        mv      s1, t6
4:      mv      t0, s2
5:      addi    t2, t2, -W
        addi    s1, s1, -4
        lx      t3, 0(t2)
        sw      t3, 0(s1)
        addi    t0, t0, -1
        bnez    t0, 5b
        mv      s3, s1
        .if PUSHES_COUNT
        addi    s1, s1, -4
        sw      s2, 0(s1)
        .endif
6:      ret
        .endif
