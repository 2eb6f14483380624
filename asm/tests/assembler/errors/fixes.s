        li      a7, 10
        ecall
        lw      a0, sp, 8
        sw      a0, sp, -4
        lw      a0, sp
        sw      a0, total
        li      a0, 1 ; a comment
# These lines have a second mistake, so no line is offered as their fix.
        add     T0, T1, t2
        addii   t0, t1
total:  nop
