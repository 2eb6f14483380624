# Should print 30: 1 + 4 + 9 + 16. It has two
# bugs, which docs/first-debugging.md finds.
main:   li   a0, 16
        li   a7, 9         # sbrk
        ecall
        mv   s0, a0        # four squares
        li   s1, 1
fill:   mv   a0, s1
        call square
        slli t0, s1, 2
        add  t0, t0, s0
        sw   a0, 0(t0)
        addi s1, s1, 1
        li   t0, 4
        ble  s1, t0, fill
        mv   a0, s0
        li   a1, 4
        call sum
        li   a7, 1         # print
        ecall
        li   a7, 10        # exit
        ecall

# Adds up the a1 words at a0.
sum:    addi sp, sp, -16
        sw   s0, 12(sp)
        li   s0, 0
more:   lw   t0, 0(a0)
        add  s0, s0, t0
        addi a0, a0, 4
        addi a1, a1, -1
        bnez a1, more
        mv   a0, s0
        lw   s0, 8(sp)
        addi sp, sp, 16
        ret

square: mul  a0, a0, a0
        ret
