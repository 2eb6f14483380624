# Writes a file, reads past its end, and asks about both.
        .data
name:   .asciiz "scratch"
text:   .asciiz "abcd"
copy:   .space  8
        .text
        li      a0, 13
        la      a1, name
        li      a2, 1
        ecall
        mv      a1, a0
        li      a0, 15
        la      a2, text
        li      a3, 2
        li      a4, 2
        ecall
        mv      s0, a0                  # 2 items
        li      a0, 16
        ecall
        li      a0, 13
        la      a1, name
        li      a2, 0
        ecall
        mv      a1, a0
        li      a0, 14
        la      a2, copy
        li      a3, 7
        ecall
        add     s0, s0, a0              # 4 bytes
        li      a0, 19
        ecall
        add     s0, s0, a0              # 0: Venus never reports the end of a file
        li      a0, 4
        la      a1, copy
        ecall
        li      a0, 17
        mv      a1, s0
        ecall
