# What `.option` changes, and the places where compression meets layout.
        .globl _start
_start: addi    a0, a0, 1
        .option push
        .option norvc
        addi    a0, a0, 1
        beqz    a0, _start
        j       _start
        .option rvc
        addi    a0, a0, 1
        .option pop
        .option push
        .option arch, -c, -zbb
        sext.b  a0, a0
        .option arch, +c
        sext.b  a0, a0
        .option pop
        sext.b  a0, a0

        .balign 8
        c.nop
        .balign 16
        beqz    a0, .+8
        j       .+4

# A compressed jump grows when its target is far, in another section, or not yet known.
        c.beqz  a0, near
        c.bnez  a0, middle
        c.beqz  a0, far
        c.j     far
        beqz    a0, elsewhere
        j       elsewhere
        j       replaceable
near:   .zero   300
middle: .zero   5000
far:    ret
        .weak   replaceable
replaceable:
        ret

        .section .text.other, "ax"
elsewhere:
        ret

        .data
        .float  1.5, 0f-2.5e-3, inf, nan, -nan, snan
        .double 0.1, 0d1e300, -inf, nan, snan
        .dc.a   far

        .section .lengths, "a"
        .dword  far - near
