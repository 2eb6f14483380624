        .globl  double
double: lw      t0, 0(a0)
        add     t0, t0, t0
        sw      t0, 0(a0)
        mv      a0, t0
        ret
