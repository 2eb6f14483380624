# The shim lets a program in a teaching dialect run on hosts other than rvkit.
#
# Its call numbers must never reach Linux, where some would act on the host's files. So before the
# program starts, an illegal word goes over each `ecall`, and the trap arrives at __rvkit_serve.

        .equ    HEAP_END, SHIM_STATE
        .equ    MAPPED_END, SHIM_STATE + 4
        .equ    LINE_LENGTH, SHIM_STATE + 8
        .equ    LINE_COPIED, SHIM_STATE + 12
        .equ    NUMBER, SHIM_STATE + 16 # eight bytes for floats.s
        .equ    TEXT_END, 1024          # numbers are spelled backwards from here
        .equ    LINE, SCRATCH + 4096
        .equ    LINE_CAPACITY, 1 << 20

        .equ    ECALL, 0x73
        .equ    DIVISION_MASK, 0xfe00407f       # picks out div, divu, rem and remu
        .equ    DIVISION, 0x02004033
        .equ    TRAPPING_DIVISION, 0x0200400b

        .macro  linux number
        li      a7, \number
        jal     .Llinux
        .endm

        .macro  message name, text
\name:  .ascii  "\text"
\name\()_end:
        .balign 4, 0
        .endm

# Puts a message's address in a1 and its length in a2.
        .macro  spell name
        la      a1, \name
        la      a2, \name\()_end
        sub     a2, a2, a1
        .endm

# Sets the permissions of the pages from s4 up to s5.
        .macro  protect permissions
        mv      a0, s4
        page_down a0
        sub     a1, s5, a0
        li      a2, \permissions
        li      a7, 226                 # mprotect
        lw      t0, ON_METAL(s11)
        bnez    t0, 99f
        ecall
99:
        .endm

        .globl  __rvkit_teaching_code
__rvkit_teaching_code:
        .zero   8 * (TEACHING_CODE_RUNS + 1)

__rvkit_start_shim:
        mv      s9, ra
        la      s6, __rvkit_teaching_code
        li      s7, 0                   # the size of the program's own code
1:      lwz     s4, 0(s6)
        lwz     s5, 4(s6)
        beqz    s5, .Lstart_memory
        add     s7, s7, s5
        sub     s7, s7, s4
        protect 7
        jal     .Lpatch
        protect 5                       # never writable again, or it could make a new `ecall`
        addi    s6, s6, 8
        j       1b

# Makes each `ecall` from s4 up to s5 trap. One may start at any halfword.
.Lpatch:
        mv      a0, s4
        addi    a1, s5, -4
        j       3f
1:      mv      t0, a0
        jal     t6, .Lword_at
        li      t1, TRAPPING_ECALL
        li      t2, ECALL
        beq     t0, t2, 4f
        .if DIVISION_ROUNDS_DOWN
        xori    t1, t0, DIVISION ^ TRAPPING_DIVISION
        li      t2, DIVISION_MASK
        and     t0, t0, t2
        li      t2, DIVISION
        beq     t0, t2, 4f
        .endif
2:      addi    a0, a0, 2 + 2 * DIVISION_ROUNDS_DOWN
3:      bleu    a0, a1, 1b
        ret
4:      sh      t1, 0(a0)
        srli    t1, t1, 16
        sh      t1, 2(a0)
        j       2b

# Replaces t0, an even address, by the word there. It returns through t6.
.Lword_at:
        lhu     t1, 2(t0)
        lhu     t0, 0(t0)
        slli    t1, t1, 16
        or      t0, t0, t1
        jr      t6

.Lstart_memory:
        .if LOW_MEMORY_END
        # The addresses of the tool's own code fault in rvkit. Here only their whole pages can.
        mv      a0, s7
        page_down a0
        la      a1, __executable_start
        bgeu    a0, a1, 1f
        jal     __rvkit_map
1:      la      a0, __rvkit_code_end
        li      a1, LOW_MEMORY_END
        bgeu    a0, a1, 2f
        jal     __rvkit_map
2:
        .endif
        la      s5, _end
        addi    t1, s5, -1
        li      t0, HEAP_ALIGNMENT - 1
        or      t1, t1, t0
        addi    t1, t1, 1
        at_least t1, LOWEST_HEAP
        sw      t1, HEAP_END(s11)
        page_up s5
        .if ALWAYS_MAPPED_END
        # Past the data nothing is mapped. Below it, QEMU may hold a page with no access, or none.
        mv      s6, s5
        mv      a0, s5
        at_least s5, ALWAYS_MAPPED_END
        mv      s7, s5
        mv      a1, s5
        jal     __rvkit_map
        li      s4, ALWAYS_MAPPED
        j       3f
1:      li      t0, 4096
        add     s5, s4, t0
        protect 3
        beqz    a0, 2f
        mv      a0, s4
        mv      a1, s5
        jal     __rvkit_map
2:      mv      s4, s5
3:      li      t0, ALWAYS_MAPPED_END
        bgeu    s4, t0, 4f
        bltu    s4, s6, 1b
4:      mv      s5, s7
        .endif
        sw      s5, MAPPED_END(s11)
        jr      s9

# Carries out the instruction at the frame's pc, if the shim has made it trap, and returns. For any
# other it goes to s7.
__rvkit_serve:
        mv      s9, ra
        lx      t0, 0(s0)
        addi    t3, t0, 4
        jal     t6, .Lword_at
        li      t1, TRAPPING_ECALL
        bne     t0, t1, 1f
        sx      t3, 0(s0)
        j       .Lserve_call
1:
        .if DIVISION_ROUNDS_DOWN
        li      t1, DIVISION_MASK
        and     t1, t0, t1
        li      t2, TRAPPING_DIVISION
        beq     t1, t2, .Ldivide
        .endif
        jr      s7

        .if DIVISION_ROUNDS_DOWN
# Divides as the instruction in t0 says, and moves the pc to t3.
.Ldivide:
        .macro  slot reg, field
        srli    \reg, t0, \field - 2
        andi    \reg, \reg, 31 << 2
        add     \reg, \reg, s0
        .endm
        sw      zero, 0(s0)             # for now the pc's slot is x0
        slot    a0, 15
        slot    a1, 20
        slot    a2, 7
        lw      a0, 0(a0)
        lw      a1, 0(a1)
        li      s1, 128 + 8             # as for SIGFPE
        beqz    a1, .Lexit
        divu    a3, a0, a1
        remu    a4, a0, a1
        slli    t1, t0, 31 - 12
        bltz    t1, 1f
        div     a3, a0, a1
        rem     a4, a0, a1
        xor     t1, a4, a1
        beqz    a4, 1f
        bgez    t1, 1f
        addi    a3, a3, -1
        add     a4, a4, a1
1:      slli    t1, t0, 31 - 13
        bgez    t1, 2f
        mv      a3, a4
2:      sw      a3, 0(a2)
        sw      t3, 0(s0)
        jr      s9
        .endif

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
