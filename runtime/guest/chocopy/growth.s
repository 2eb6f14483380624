# `x = x + ...`, where that may run again and again. The argument `owned` is positive only if x
# holds what these routines last gave for it, and nothing else holds that object.
#
# They leave room to spare after it: a gap in the heap whose first word is its size plus SPARE. A
# collection takes the gap back, after which that word is no longer odd.

.equ SPARE, 3

# _list_extend(a0: list, a1: element, a2: the result's descriptor, a3: owned) -> a0 + [a1]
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
    beqz    t1, 1f
    addi    t0, t0, -4
    li      t1, SPARE
    beq     t0, t1, 1f
    sw      a1, 8(a3)
    sw      t0, 12(a3)
    sw      t2, 4(a0)
    ret
1:  mv      t3, ra
    addi    a3, a0, 8
    srli    a5, t2, 1                   # half as many again, and a few
    slli    a5, a5, 2
    addi    a5, a5, 32
    add     a0, a4, a5
    addi    a0, a0, 12
    jal     _malloc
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
# An object of length 0 or 1 is never one of this routine's making, so it has no gap after it.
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
3:  bltu    t0, t2, 2f
    bnez    a4, 4f
    mv      a0, a1
4:  ret
2:  mv      t3, ra
    addi    a3, a0, 8
    addi    a7, t2, 11
    andi    a7, a7, -4
    srli    a6, a7, 3                   # half as much again, and a little
    slli    a6, a6, 2
    addi    a6, a6, 32
    add     a0, a7, a6
    jal     _malloc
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
