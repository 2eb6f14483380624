# A page that is made read-only and writable by turns.

        .globl _start
_start: li      s0, 100000
        la      s1, page
        li      a1, 4096
        li      a7, 226
again:  mv      a0, s1
        li      a2, 1
        ecall
        lw      t0, 0(s1)
        mv      a0, s1
        li      a2, 3
        ecall
        sw      s0, 0(s1)
        addi    s0, s0, -1
        bnez    s0, again
        li      a0, 0
        li      a7, 93
        ecall

        .bss
        .balign 4096
page:   .space  4096
