        .globl  _start
_start: li      t0, '\0'
        li      t0, 0x100000001
        .data
        .byte   256, 5 -3, 1,
        nop
