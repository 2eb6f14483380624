# A seeded generator draws what java.util.Random draws. RARS's arguments have no program name.
        lw      s0, 0(a1)
        li      a7, 1
        ecall
        mv      a0, s0
        li      a7, 4
        ecall
        li      a0, 0
        li      a1, 7
        li      a7, 40
        ecall
        li      a1, 100
        li      a7, 42
        ecall
        li      a7, 1
        ecall
# CHECK: 2 first 36
