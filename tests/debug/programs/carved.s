# One block, cut into objects as ChocoPy's standard layout has them.
        .data
$int$dispatchTable:   .word 0
$Pair$dispatchTable:  .word 0
objects: .word 1, 4, $int$dispatchTable, -7
        .word -1, 6, 0, 2, 10, 20
        .word 4, 5, $Pair$dispatchTable, 1, 2
end:
        .text
main:   li   a0, 4096
        li   a7, 9
        ecall
        la   t0, objects
        la   t1, end
copy:   lw   t2, 0(t0)
        sw   t2, 0(a0)
        addi t0, t0, 4
        addi a0, a0, 4
        bne  t0, t1, copy
        addi s0, a0, -20
        addi s1, a0, -44
        sw   s1, 12(s0)
done:   li   a7, 10
        ecall
