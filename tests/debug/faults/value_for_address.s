        .data
text:   .asciz "a"
        .text
main:   lw   a0, text   # CAUSE: this sets a0
        li   a7, 4
        ecall           # HERE: was given 0x00000061
