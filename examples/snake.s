# Snake, for RARS's bitmap display and keyboard. Steer with w, a, s and d:
#
#     rvkit run examples/snake.s --display 32x24
#
# The picture is the game's state too: the colour ahead of the snake says what it has met.

        .eqv    CELLS    768            # 32 by 24
        .eqv    ROW      128            # in bytes
        .eqv    KEYBOARD 0xffff0000
        .eqv    WALL     0x505a70
        .eqv    SNAKE    0x50d060
        .eqv    APPLE    0xf04040
        .eqv    PAUSE    120            # milliseconds between moves

        .data
screen: .space  3072
body:   .space  4096                    # a ring with the address of each of the snake's cells
score:  .string "Apples: "

        .text
# s0: the head's cell. s1: its step, in bytes. s2 and s3: the head's and the tail's places in the ring.
# s4: the apples eaten.
main:   li      a0, 0
        li      a1, 7
        li      a7, 40                  # seed the apples
        ecall
        jal     draw_walls
        la      s0, screen
        addi    s0, s0, 1552            # row 12, column 4
        li      s1, 4
        li      s2, 0
        li      s3, 0
        li      s4, 0
        jal     grow
        jal     drop_apple

turn:   li      a0, PAUSE
        li      a7, 32
        ecall
        jal     steer
        add     s0, s0, s1
        lw      s5, 0(s0)
        li      t0, APPLE
        beq     s5, t0, eat
        bnez    s5, crash
        jal     grow
        la      t0, body                # the tail follows
        add     t0, t0, s3
        lw      t0, 0(t0)
        sw      zero, 0(t0)
        addi    s3, s3, 4
        li      t0, 4095
        and     s3, s3, t0
        j       turn

eat:    addi    s4, s4, 1
        jal     grow
        jal     drop_apple
        j       turn

crash:  la      a0, score
        li      a7, 4
        ecall
        mv      a0, s4
        li      a7, 1
        ecall
        li      a0, '\n'
        li      a7, 11
        ecall
        li      a7, 10
        ecall

# Adds the cell in s0 to the snake.
grow:   li      t0, SNAKE
        sw      t0, 0(s0)
        la      t0, body
        add     t0, t0, s2
        sw      s0, 0(t0)
        addi    s2, s2, 4
        li      t0, 4095
        and     s2, s2, t0
        ret

# Sets s1 by any key that is waiting, unless that would turn the snake back on itself.
steer:  li      t0, KEYBOARD
        lw      t1, 0(t0)
        andi    t1, t1, 1
        beqz    t1, keep
        lw      t1, 4(t0)
        li      t2, 'w'
        li      t3, -128
        beq     t1, t2, point
        li      t2, 's'
        li      t3, ROW
        beq     t1, t2, point
        li      t2, 'a'
        li      t3, -4
        beq     t1, t2, point
        li      t2, 'd'
        li      t3, 4
        bne     t1, t2, keep
point:  add     t2, t3, s1
        beqz    t2, keep
        mv      s1, t3
keep:   ret

# Puts an apple on an empty cell.
drop_apple:
        li      a0, 0
        li      a1, CELLS
        li      a7, 42
        ecall
        slli    a0, a0, 2
        la      t0, screen
        add     t0, t0, a0
        lw      t1, 0(t0)
        bnez    t1, drop_apple
        li      t1, APPLE
        sw      t1, 0(t0)
        ret

draw_walls:
        la      t0, screen
        li      t1, WALL
        li      t2, 0
cell:   addi    t3, t2, 1               # the first and the last column
        andi    t3, t3, 30
        beqz    t3, brick
        addi    t3, t2, -32             # the first and the last row
        sltiu   t3, t3, 704
        bnez    t3, next
brick:  sw      t1, 0(t0)
next:   addi    t0, t0, 4
        addi    t2, t2, 1
        li      t3, CELLS
        blt     t2, t3, cell
        ret
