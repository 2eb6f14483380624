# Strings and lists: a descriptor's address, a length, then bytes or words.
#
# Every string of one character is a row of the table _chars. No argument is None: the caller checks.
#
# A routine that allocates keeps its return address in t3 and its operands in a3 and a1, where the
# collector looks for them. One whose name ends in _int is the same code, for the compiler's sake:
# it is declared to take an integer element.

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
    beqz    a4, 1f
    beqz    a5, 2f
    mv      t3, ra
    mv      a3, a0
    add     t2, a4, a5
    addi    a0, t2, 11
    andi    a0, a0, -4
    jal     _malloc_to_join
    la      t0, _str_class
    sw      t0, 0(a0)
    sw      t2, 4(a0)
    addi    a2, a0, 8
    add     a6, a2, a4                  # where the second string goes
    addi    a4, a4, 3
    andi    a4, a4, -4
    jal     _copy_words
    mv      ra, t3
    mv      a2, a6
    addi    a3, a1, 8
    add     a4, a3, a5
    j       _copy_bytes
1:  mv      a0, a1
2:  ret
.size _str_concat, . - _str_concat

# _list_concat(a0: list, a1: list, a2: the result's descriptor) -> list
.section .text._list_concat
.globl _list_concat
.type _list_concat, @function
_list_concat:
    mv      t3, ra
    mv      a3, a0
    lw      a4, 4(a0)
    lw      a5, 4(a1)
    add     t2, a4, a5
    slli    a0, t2, 2
    addi    a0, a0, 8
    jal     _malloc_to_join
    sw      a2, 0(a0)
    sw      t2, 4(a0)
    addi    a2, a0, 8
    slli    a4, a4, 2
    jal     _copy_words
    mv      ra, t3
    mv      a3, a1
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
    mv      a3, a0
    lw      t2, 4(a0)
    slli    a4, t2, 2
    addi    a0, a4, 12
    jal     _malloc_to_append
    mv      ra, t3
    sw      a2, 0(a0)
    addi    t2, t2, 1
    sw      t2, 4(a0)
    addi    a2, a0, 8
    add     t0, a2, a4
    sw      a1, 0(t0)
    j       _copy_words
.size _list_append, . - _list_append
