        .import lib.inc
        li      a7, 10
        ecall
--- lib.inc
