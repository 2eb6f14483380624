# An interpreter each of whose 24 handlers ends in a computed jump of its own.

        .globl _start
        .equ    HANDLERS, 24
        .equ    LENGTH, 256

_start: la      s1, program
        mv      t0, s1
        li      t1, LENGTH - 1
        li      t2, 12345
        li      t3, HANDLERS
        li      t4, 69069
        la      t5, handlers
1:      mul     t2, t2, t4
        srli    t6, t2, 16
        remu    t6, t6, t3
        slli    t6, t6, 5
        add     t6, t6, t5
        sw      t6, 0(t0)
        addi    t0, t0, 4
        addi    t1, t1, -1
        bnez    t1, 1b
        la      t6, restart
        sw      t6, 0(t0)
        li      s0, 300000
restart:
        addi    s2, s1, 4
        lw      t1, 0(s1)
        addi    s0, s0, -1
        beqz    s0, done
        jr      t1
done:
        li      a0, 0
        li      a7, 93
        ecall

        .balign 32
handlers:
        .rept   HANDLERS
        add     a0, a0, s2
        xor     a1, a1, a0
        lw      t1, 0(s2)
        addi    s2, s2, 4
        jr      t1
        .balign 32
        .endr

        .bss
program:
        .space  4 * LENGTH
