main:   la   t0, main
        sw   zero, 4(t0)    # HERE: in the program's code (main+4)
        li   a7, 10
        ecall
