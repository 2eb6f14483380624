# Calls that are abandoned three deep, as by `longjmp` or an exception.

        .globl _start
_start: li      s0, 20000000
        la      s1, landing
again:  call    first
landing:
        addi    s0, s0, -1
        bnez    s0, again
        li      a0, 0
        li      a7, 93
        ecall

first:  call    second
second: call    third
third:  mv      ra, s1
        ret
