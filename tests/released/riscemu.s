main:   li      a0, 1
        addi    a1, zero, text
        li      a2, 8
        li      a7, SCALL_WRITE
        scall
        li      a0, 3
        li      a7, SCALL_EXIT
        scall
        .data
text:   .ascii  "riscemu\n"
