# A sum of two arrays, four words at a time.

        .globl _start
        .attribute arch, "rv32im_zve32x"
_start: li      s0, 20000
again:  li      a0, 1024
        la      a1, left
        la      a2, right
1:      vsetvli t0, a0, e32, m1, ta, ma
        vle32.v v1, (a1)
        vle32.v v2, (a2)
        vadd.vv v1, v1, v2
        vse32.v v1, (a1)
        sub     a0, a0, t0
        slli    t0, t0, 2
        add     a1, a1, t0
        add     a2, a2, t0
        bnez    a0, 1b
        addi    s0, s0, -1
        bnez    s0, again
        li      a0, 0
        li      a7, 93
        ecall

        .bss
        .balign 16
left:   .space  4096
right:  .space  4096
