# Strings and lists: a descriptor's address, a length, then bytes or words.
#
# Every string of one character is a row of _chars. No argument is None: the caller checks.

.section .srodata._str_class, "a"
.globl _str_class
.balign 4
_str_class:
    .word   -1, 0                       # elements of one byte; no references

.section .rodata._chars
.globl _chars
.balign 4
_chars:
.set .Lcode, 0
.rept 256
    .word   _str_class, 1, .Lcode, 0
    .set    .Lcode, .Lcode + 1
.endr

# _str_eq(a0: str, a1: str) -> bool
.section .text._str_eq
.globl _str_eq
.type _str_eq, @function
_str_eq:
    beq     a0, a1, 2f
    lw      t2, 4(a0)
    lw      t1, 4(a1)
    bne     t2, t1, 3f
    beqz    t2, 2f
    add     t2, t2, a0
1:  lbu     t0, 8(a0)
    lbu     t1, 8(a1)
    bne     t0, t1, 3f
    addi    a0, a0, 1
    addi    a1, a1, 1
    bne     a0, t2, 1b
2:  li      a0, 1
    ret
3:  li      a0, 0
    ret
.size _str_eq, . - _str_eq

# _str_concat(a0: str, a1: str) -> str
.section .text._str_concat
.globl _str_concat
.type _str_concat, @function
_str_concat:
    lw      a4, 4(a0)
    lw      a5, 4(a1)
    beqz    a4, 4f
    beqz    a5, 3f
    mv      t3, ra
    addi    a3, a0, 8
    add     t2, a4, a5
    addi    a0, t2, 11
    andi    a0, a0, -4
    jal     _malloc
    la      t0, _str_class
    sw      t0, 0(a0)
    sw      t2, 4(a0)
    addi    a2, a0, 8
    add     a6, a2, a4                  # where the second string goes
    addi    a4, a4, 3
    andi    a4, a4, -4
    jal     _copy_words
    mv      ra, t3
    add     a4, a1, a5
1:  lbu     t0, 8(a1)                   # bytes, until the destination is aligned
    sb      t0, 0(a6)
    addi    a1, a1, 1
    beq     a1, a4, 3f
    addi    a6, a6, 1
    andi    t0, a6, 3
    bnez    t0, 1b
    addi    a1, a1, -1                  # then words, each from two of the source's
    slli    t2, a1, 3
    not     t3, t2
    addi    t3, t3, -7                  # 24 less the bits before the last byte copied
    addi    a4, a4, -1
    sub     a5, a4, a1
    add     a5, a5, a6
    andi    a1, a1, -4
    andi    a4, a4, -4
    lw      t1, 8(a1)
2:  srli    t1, t1, 8
    srl     t0, t1, t2
    beq     a1, a4, 5f
    lw      t1, 12(a1)
    sll     a2, t1, t3
    or      t0, t0, a2
    sw      t0, 0(a6)
    addi    a1, a1, 4
    addi    a6, a6, 4
    bltu    a6, a5, 2b
3:  ret
4:  mv      a0, a1
    ret
5:  sw      t0, 0(a6)
    ret
.size _str_concat, . - _str_concat

# _list_concat(a0: list, a1: list, a2: the result's descriptor) -> list
.section .text._list_concat
.globl _list_concat
.type _list_concat, @function
_list_concat:
    mv      t3, ra
    addi    a3, a0, 8
    lw      a4, 4(a0)
    lw      a5, 4(a1)
    add     t2, a4, a5
    slli    a0, t2, 2
    addi    a0, a0, 8
    jal     _malloc
    sw      a2, 0(a0)
    sw      t2, 4(a0)
    addi    a2, a0, 8
    slli    a4, a4, 2
    jal     _copy_words
    mv      ra, t3
    addi    a3, a1, 8
    slli    a4, a5, 2
    j       _copy_words
.size _list_concat, . - _list_concat

# _list_append(a0: list, a1: element, a2: the result's descriptor) -> list, which is a0 + [a1]
.section .text._list_append
.globl _list_append
.globl _list_append_int
.type _list_append, @function
_list_append:
_list_append_int:
    mv      t3, ra
    addi    a3, a0, 8
    lw      t2, 4(a0)
    slli    a4, t2, 2
    addi    a0, a4, 12
    jal     _malloc
    mv      ra, t3
    sw      a2, 0(a0)
    addi    t2, t2, 1
    sw      t2, 4(a0)
    addi    a2, a0, 8
    add     t0, a2, a4
    sw      a1, 0(t0)
    j       _copy_words
.size _list_append, . - _list_append

# _copy_words(a2: to, a3: from, a4: bytes) leaves a2 after the copy, and changes a3, a4, t0 and t1.
# It enters its loop of eight words part of the way down (Duff's device).
.section .text._copy_words
.globl _copy_words
.type _copy_words, @function
_copy_words:
    andi    t0, a4, 28
    add     a4, a4, a3
    add     a2, a2, t0
    add     a3, a3, t0
    slli    t0, t0, 1
    auipc   t1, 0
    sub     t1, t1, t0
    jalr    zero, 84(t1)                # the distance from the auipc to the bne
1:  addi    a2, a2, 32
    addi    a3, a3, 32
.irp offset, -32, -28, -24, -20, -16, -12, -8, -4
    lw      t0, \offset(a3)
    sw      t0, \offset(a2)
.endr
    bne     a3, a4, 1b
    ret
.size _copy_words, . - _copy_words
