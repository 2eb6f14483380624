# Little but calls and returns, which cost the checks most.
main:   li   a0, 35
        call fib
        li   a7, 10
        ecall
fib:    li   t0, 2
        blt  a0, t0, done
        addi sp, sp, -16
        sw   ra, 12(sp)
        sw   s0, 8(sp)
        sw   s1, 4(sp)
        mv   s0, a0
        addi a0, s0, -1
        call fib
        mv   s1, a0
        addi a0, s0, -2
        call fib
        add  a0, a0, s1
        lw   s1, 4(sp)
        lw   s0, 8(sp)
        lw   ra, 12(sp)
        addi sp, sp, 16
done:   ret
