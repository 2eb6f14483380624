        .attribute arch, "rv32ifc"
        .globl  _start
_start: mul     t0, t0, t1
        fld     ft0, 0(sp)
        ld      t0, 0(sp)
        slli    t0, t0, 32
        fadd.s  ft0, ft1, t2
        fadd.s  ft0, ft1, 1.5
        fadd.s  ft0, ft1, ft2, up
        add     t0, t1, ft2
        flw     ft0, value
        c.lw    t0, 0(a0)
        c.lw    a0, 2(a0)
        c.lwsp  a0, 0(a1)
        c.addi  a0, 32
        c.lui   a0, 0x20
        c.jr    zero
        .option arch, rv33i
        .data
value:  .float  1e39
