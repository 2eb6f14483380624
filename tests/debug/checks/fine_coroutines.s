        .data
parked: .word 0
        .space 64
stack:  .word worker, 0
        .text
main:   la   t0, stack
        sw   t0, parked, t1
        li   s0, 3
again:  call switch
        addi s0, s0, -1
        bnez s0, again
        li   a7, 10
        ecall
worker: addi s0, s0, 10
        call switch
        j    worker
switch: addi sp, sp, -8
        sw   ra, 0(sp)
        sw   s0, 4(sp)
        la   t0, parked
        mv   t1, sp
        lw   sp, 0(t0)
        sw   t1, 0(t0)
        lw   ra, 0(sp)
        lw   s0, 4(sp)
        addi sp, sp, 8
        ret
