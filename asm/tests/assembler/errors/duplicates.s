        .globl  main
main:   ret
--- other.s
        .globl  main
        nop
main:   ret
