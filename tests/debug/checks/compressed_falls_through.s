        .attribute arch, "rv32gc"
        .globl _start
_start: li   a0, 1
        jal  f
        jal  g
        li   a7, 93
        ecall
f:      addi a0, a0, 1      # HERE: f runs off its end with no `ret`, and on into g
g:      addi a0, a0, -3
        ret
