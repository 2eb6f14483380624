# Keeps the maximum in s0, and never saves it.
maximum:
        li      s0, 0
        beqz    a1, done
        lw      s0, 0(a0)
next:   lw      t1, 0(a0)
        ble     t1, s0, smaller
        mv      s0, t1
smaller:
        addi    a0, a0, 4
        addi    a1, a1, -1
        bnez    a1, next
done:   mv      a0, s0
        ret
