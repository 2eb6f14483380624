# Nothing raises the one interrupt that is enabled, so nothing can wake the hart.
        .globl _start
_start: la      t0, handler
        csrw    mtvec, t0
        li      t0, 0x8
        csrs    mie, t0
        wfi
handler:
        mret
