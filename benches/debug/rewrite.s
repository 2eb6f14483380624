# Rewrites 16 MiB of heap for ever, a word every three instructions.
main:   li   s1, 0x1000000
        mv   a0, s1
        li   a7, 9
        ecall
        add  s1, s1, a0
        li   s2, 0
pass:   mv   t0, a0
        addi s2, s2, 1
word:   sw   s2, 0(t0)
        addi t0, t0, 4
        bltu t0, s1, word
        j    pass
