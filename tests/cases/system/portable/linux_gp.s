# The program's gp is its own: boot code must not rely on it. Read-only data is not executable.
        .globl  _start
        .section .sdata, "aw"
small:  .word   1
        .section .rodata
code:   .word   0x00000073              # ecall
        .text
_start: .option push
        .option norelax
        la      gp, __global_pointer$
        .option pop
        la      a1, small
        li      t0, 'k'
        sw      t0, 0(a1)
        li      a0, 1
        li      a2, 1
        li      a7, 64
        ecall
        li      a7, 93
        la      t0, code
        jr      t0
