# Saving, copying or zeroing an unset register is no use of it.
main:   addi sp, sp, -8
        sw   s3, 0(sp)
        lw   t0, 0(sp)
        lw   t1, 4(sp)
        add  t2, zero, t1
        xor  t3, t3, t3
        bnez t3, main
        li   a7, 10
        ecall
