# Prints the sum of 1 to LAST.
        .data
digits: .space  11
end:    .ascii  "\n"

        .text
        .globl  _start
_start: li      t0, LAST
        li      t1, 0
add:    add     t1, t1, t0
        addi    t0, t0, -1
        bnez    t0, add

        la      a1, end
        li      a2, 1
        li      t2, 10
spell:  remu    t0, t1, t2
        divu    t1, t1, t2
        addi    t0, t0, '0'
        addi    a1, a1, -1
        addi    a2, a2, 1
        sb      t0, 0(a1)
        bnez    t1, spell

        li      a0, 1
        li      a7, 64
        ecall
        li      a0, 0
        li      a7, 93
        ecall
