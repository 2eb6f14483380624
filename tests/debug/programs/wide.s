        .attribute arch, "rv64gc"
        .globl _start
_start: li       x5, 0x123456789abcdef0
        li       x6, -3
        fcvt.d.l f1, x6
        fdiv.d   f2, f1, f1
        fcvt.s.l f3, x5
        add      x7, x5, x6
        add      x7, x7, x6
        ebreak
