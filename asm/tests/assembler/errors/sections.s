        .data
text:   .string "hello"
main:   la      a0, text
        li      a7, 4
        ecall   ; print it
        .bss
        .word   1
