# Starts from 0, which no negative number beats.
maximum:
        li      t0, 0
        beqz    a1, done
next:   lw      t1, 0(a0)
        ble     t1, t0, smaller
        mv      t0, t1
smaller:
        addi    a0, a0, 4
        addi    a1, a1, -1
        bnez    a1, next
done:   mv      a0, t0
        ret
