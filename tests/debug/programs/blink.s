# Each interrupt of the counter lights one more pixel.
# rvkit: dialect rars
        .data
screen: .space  64

        .text
        la      t0, handler
        csrw    t0, utvec
        csrsi   uie, 0x10
        csrsi   ustatus, 1
        li      s0, 0x10010000
        li      s1, 0xffff00
        li      t0, 0xffff0013
        li      t1, 1
        sb      t1, 0(t0)
wait:   j       wait

handler:
        sw      s1, 0(s0)
        addi    s0, s0, 4
        uret
