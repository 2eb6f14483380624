        .globl  _start
_start: addi    t0, t0, 0xFFF
        andi    t0, t0, 70000
        li      $t0, 4
        add     T0, t1, t2
        addi    t0, t0, t1
        mul     t0, t0, 4
        add     t0, t1
        add     t0, t1, t7
        lw      t0, 16
        sw      t0, _start
        li      t0, _start
        li      t0, 09
        li      t0, 'ab'
        addi    t0, t0, –1
        beq     t0, t1, 8
        csrr    t0, mstatsu
        ret     t0
