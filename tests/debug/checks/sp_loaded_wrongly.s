        .data
other:  .word 0x7fff0000
        .text
main:   call f
        li   a7, 10
        ecall
f:      la   t0, other
        lw   sp, 0(t0)      # CAUSE: its last change of sp
        ret                 # HERE: f returns with sp
