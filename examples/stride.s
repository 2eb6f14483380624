# Sweeps an array, to try on caches of different shapes: see docs/timing.md.
        .eqv BYTES, 128     # of the array that are swept
        .eqv STRIDE, 4      # bytes from one store to the next
        .eqv SWEEPS, 2

        .data
array:  .space 4096

        .text
main:   li   s0, SWEEPS
sweep:  la   t0, array
        addi t1, t0, BYTES
next:   sw   s0, 0(t0)
        addi t0, t0, STRIDE
        bltu t0, t1, next
        addi s0, s0, -1
        bnez s0, sweep
        li   a7, 10
        ecall
