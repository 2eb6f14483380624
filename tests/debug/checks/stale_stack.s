# The slot still holds what the first call left there.
main:   call writes
        call reads
        li   a7, 10
        ecall
writes: addi sp, sp, -4
        sw   zero, 0(sp)
        addi sp, sp, 4
        ret
reads:  addi sp, sp, -4
        lw   t0, 0(sp)      # CAUSE: this loads stack memory that nothing has written
        beqz t0, done       # HERE: t0 is used, but its value comes from uninitialised stack
done:   addi sp, sp, 4
        ret
