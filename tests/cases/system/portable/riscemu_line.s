; riscemu's read stops at the end of a line.
        .data
text:   .space  32
        .text
        addi    a0, zero, 0
        addi    a1, zero, text
        addi    a2, zero, 32
        addi    a7, zero, SCALL_READ
        scall
        addi    a7, zero, SCALL_EXIT
        scall
