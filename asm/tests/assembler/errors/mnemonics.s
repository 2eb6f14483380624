        .globl  _start
_start: subi    t0, t0, 1
        syscall
        fadd.h  ft0, ft1, ft2
        l.s     ft0, 0(sp)
        vadd.vv v1, v2, v3
        adid    t0, t0, 1
        done
        word    1
        .wrod   1
        .string "open
