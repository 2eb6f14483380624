        .globl  _start
_start: li      a0, 1
        la      a1, text
        li      a2, 4
        li      a7, 64
        ecall
        li      a0, 3
        li      a7, 93
        ecall
        .data
text:   .ascii  "gnu\n"
