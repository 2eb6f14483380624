# Many appends of one element at once, for a loop that does nothing else. growth.s explains `owned`
# and the spare room after a list.

.equ SPARE, 3

# _list_repeat(a0: list, a1: element, a2: descriptor, a3: owned, a4: count) -> a0 + [a1] * a4
.section .text._list_repeat
.globl _list_repeat
.globl _list_repeat_int
.type _list_repeat, @function
_list_repeat:
_list_repeat_int:
    addi    t0, a4, -1                  # a count of 0 stands for 2^32
    srli    t0, t0, 28
    beqz    t0, 1f
    j       _error_memory
1:  lw      t0, 4(a0)
    add     t2, t0, a4                  # the new length
    slli    a5, a4, 2                   # the bytes to add
    slli    a4, t0, 2                   # the bytes so far
    blez    a3, 2f
    add     a3, a0, a4
    lw      t0, 8(a3)
    andi    t1, t0, 1
    beqz    t1, 2f
    sub     a6, t0, a5
    li      t1, SPARE
    bge     t1, a6, 2f
    addi    a2, a3, 8
    j       3f
2:  mv      t3, ra
    addi    a3, a0, 8
    srli    a6, a4, 3                   # room for half the old length again, and one more
    slli    a6, a6, 2
    addi    a6, a6, 4 + SPARE
    add     a0, a4, a5
    add     a0, a0, a6
    addi    a0, a0, 8 - SPARE
    jal     _malloc
    sw      a2, 0(a0)
    addi    a2, a0, 8
    jal     _copy_words
    mv      ra, t3
3:  sw      t2, 4(a0)
    add     a3, a2, a5
    sw      a6, 0(a3)
    andi    t0, a5, 28                  # enter the loop part of the way down (Duff's device)
    add     a2, a2, t0
    auipc   t1, 0
    sub     t1, t1, t0
    jalr    zero, 48(t1)                # the distance from the auipc to the bne
4:  addi    a2, a2, 32
.irp offset, -32, -28, -24, -20, -16, -12, -8, -4
    sw      a1, \offset(a2)
.endr
    bne     a2, a3, 4b
    ret
.size _list_repeat, . - _list_repeat
