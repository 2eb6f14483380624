# Lights one pixel, and then names each key that is pressed.
        .data
screen: .space  640
text:   .string "pressed "

        .text
        li      t0, 0xff0000
        sw      t0, screen, t1
        li      s0, 0xffff0000
wait:   lw      t0, 0(s0)
        beqz    t0, wait
        la      a0, text
        li      a7, 4
        ecall
        lw      a0, 4(s0)
        li      a7, 11
        ecall
        j       wait
