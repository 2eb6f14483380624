; riscemu's immediates have any width, and may be labels.
        .rodata
text:   .asciiz "wide\n"
        .bss
buffer: .space 8192
        .text
helper: ret
main:   addi    t0, zero, buffer        // a label
        addi    t1, zero, 100000
        sw      t1, 5000(t0)
        addi    t0, t0, 5000
        lw      s0, t0, 0
        addi    a0, zero, 1
        addi    a1, zero, text
        addi    a2, zero, 5
        addi    a7, zero, SCALL_WRITE
        scall
        addi    a0, s0, -99997
        addi    a7, zero, SCALL_EXIT
        scall
