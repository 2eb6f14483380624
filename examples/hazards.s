# A load that is used at once, and a branch that is taken: see docs/timing.md.
        .text
main:   lw   t0, 0(sp)
        addi t1, t0, 1
        bnez t1, done
        li   t1, 0
        li   t2, 0
done:   li   a7, 10
        ecall
