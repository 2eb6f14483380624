# Venus's console calls, atoi and sbrk, and a global main that returns the status.
        .globl  main
        .data
good:   .asciiz "-2147483648"
large:  .asciiz "2147483648"
        .text
line:   ecall
        li      a0, 11
        li      a1, '\n'
        ecall
        ret

atoi:   li      a0, 5
        ecall
        mv      a1, a0
        li      a0, 1
        j       line

main:   mv      s1, ra
        la      a1, good
        jal     atoi
        la      a1, large
        jal     atoi
        li      a0, 34
        li      a1, 0xabc
        jal     line
        li      a0, 9
        li      a1, 5
        ecall
        mv      s0, a0
        li      a0, 9
        ecall
        sb      a0, 4(a0)
        sub     a0, a0, s0              # not rounded
        jr      s1
