        .globl  _start
_start: subi    t0, t0, 1
        syscall
        fadd.s  ft0, ft1, ft2
        fld     ft0, 0(sp)
        amoadd.w t0, t1, (t2)
        c.addi  t0, 1
        ld      t0, 0(sp)
        vadd.vv v1, v2, v3
        adid    t0, t0, 1
        done
        word    1
        .wrod   1
        .string "open
