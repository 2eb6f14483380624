        .attribute arch, "rv64gc"
        .globl _start
_start: li   s0, 1 << 40
        call f
        li   a7, 93
        ecall
f:      addi sp, sp, -16
        sw   s0, 0(sp)
        lw   s0, 0(sp)      # CAUSE: s0 was saved, but this last write does not restore it
        addi sp, sp, 16
        ret                 # HERE: f returns with s0 = 0, but its caller left 0x10000000000 there
