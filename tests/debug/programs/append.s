        .data
name:   .string "log"
text:   .string "once"
        .text
main:   la   a0, name
        li   a1, 9          # append
        li   a7, 1024
        ecall
        la   a1, text
        li   a2, 4
        li   a7, 64
        ecall
        li   a7, 10
        ecall
