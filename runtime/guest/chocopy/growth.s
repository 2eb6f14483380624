# Appending in place, for `x = x + ...` in a loop. The argument `owned` is positive only if x holds
# what one of these routines last returned for it, and nothing else refers to that object.
#
# A new object gets spare room after it: a gap whose first word is the gap's size plus SPARE, and so
# is odd. A collection closes the gap. The next object's descriptor, which is even, then lies there.

.equ SPARE, 3

# _list_extend(a0: list, a1: element, a2: the result's descriptor, a3: owned) -> a0 + [a1]
#
#   t2  the new length    a4  the bytes of the old elements    a5  the size of a new list's gap
.section .text._list_extend
.globl _list_extend
.globl _list_extend_int
.type _list_extend, @function
_list_extend:
_list_extend_int:
    lw      t2, 4(a0)
    slli    a4, t2, 2
    addi    t2, t2, 1
    blez    a3, 1f
    add     a3, a0, a4
    lw      t0, 8(a3)
    andi    t1, t0, 1
    beqz    t1, 1f                      # no gap follows
    addi    t0, t0, -4
    li      t1, SPARE
    beq     t0, t1, 1f                  # the gap's last word must stay, to hold its size
    sw      a1, 8(a3)
    sw      t0, 12(a3)
    sw      t2, 4(a0)
    ret
1:  mv      t3, ra                      # copy to a new list
    mv      a3, a0
    srli    a5, t2, 1                   # half as many again, and a few
    slli    a5, a5, 2
    addi    a5, a5, 32
    add     a0, a4, a5
    addi    a0, a0, 12
    jal     _malloc_to_append
    mv      ra, t3
    sw      a2, 0(a0)
    sw      t2, 4(a0)
    addi    a2, a0, 8
    add     t0, a2, a4
    sw      a1, 0(t0)
    addi    a5, a5, SPARE
    sw      a5, 4(t0)
    j       _copy_words
.size _list_extend, . - _list_extend

# _str_extend(a0: str, a1: str, a2: owned) -> a0 + a1
#
# A string of length 0 or 1 is never made here, so it has no gap after it, even if it is owned.
#
#   a4, a5  the two lengths    t2  their sum    a7  the result's size    a6  a new string's gap
.section .text._str_extend
.globl _str_extend
.type _str_extend, @function
_str_extend:
    lw      a4, 4(a0)
    lw      a5, 4(a1)
    add     t2, a4, a5
    li      t0, 1
    bgeu    t0, a4, 3f
    blez    a2, 2f
    andi    t1, a4, 3
    beqz    t1, 5f
    bne     a5, t0, 5f
    lbu     t0, 8(a1)                   # one character, which fits in the last word
    add     t1, a0, a4
    sb      t0, 8(t1)
    sw      t2, 4(a0)
    ret
5:  addi    a7, t2, 11
    andi    a7, a7, -4                  # the new size
    addi    t1, a4, 11
    andi    t1, t1, -4
    add     t0, a0, t1
    lw      t0, 0(t0)
    andi    a2, t0, 1
    beqz    a2, 2f
    add     t0, t0, t1
    sub     t0, t0, a7                  # what is left of the gap, plus SPARE
    li      t1, SPARE
    bge     t1, t0, 2f
    add     t1, a0, a7
    sw      t0, 0(t1)
    sw      t2, 4(a0)
    add     a2, a0, a4
    addi    a2, a2, 8
1:  addi    a3, a1, 8
    add     a4, a3, a5
    j       _copy_bytes
3:  bltu    t0, t2, 2f                  # one character at most: the result is one of the two
    bnez    a4, 4f
    mv      a0, a1
4:  ret
2:  mv      t3, ra                      # copy to a new string
    mv      a3, a0
    addi    a7, t2, 11
    andi    a7, a7, -4
    srli    a6, a7, 3                   # half as much again, and a little
    slli    a6, a6, 2
    addi    a6, a6, 32
    add     a0, a7, a6
    jal     _malloc_to_join
    la      t0, _str_class
    sw      t0, 0(a0)
    sw      t2, 4(a0)
    add     t0, a0, a7
    addi    a6, a6, SPARE
    sw      a6, 0(t0)
    addi    a2, a0, 8
    add     a6, a2, a4
    addi    a4, a4, 3
    andi    a4, a4, -4
    jal     _copy_words
    mv      ra, t3
    mv      a2, a6
    j       1b
.size _str_extend, . - _str_extend

# _list_repeat(a0: list, a1: element, a2: descriptor, a3: owned, a4: count) -> a0 + [a1] * a4
# It stands for a loop that does nothing but append.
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
    mv      a3, a0
    srli    a6, a4, 3                   # room for half the old length again, and a few
    slli    a6, a6, 2
    addi    a6, a6, 16 + SPARE
    add     a0, a4, a5
    add     a0, a0, a6
    addi    a0, a0, 8 - SPARE
    jal     _malloc_to_append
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
