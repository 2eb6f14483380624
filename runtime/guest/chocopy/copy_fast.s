# Copying, for speed. copy_small.s has the same routines, and says what they do.

# The loop copies eight words at a time. For the words left over, it first jumps into the middle of
# the loop (Duff's device).
.section .text._copy_words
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
    lw      t0, \offset + 8(a3)
    sw      t0, \offset(a2)
.endr
    bne     a3, a4, 1b
    ret
.size _copy_words, . - _copy_words

# Copies bytes until the destination is aligned, and then whole words. The source may not be aligned,
# so each word is put together from two of the source's. This overwrites the padding in the last word.
.section .text._copy_bytes
.type _copy_bytes, @function
_copy_bytes:
    beq     a3, a4, 3f
1:  lbu     t0, 0(a3)
    sb      t0, 0(a2)
    addi    a3, a3, 1
    beq     a3, a4, 3f
    addi    a2, a2, 1
    andi    t0, a2, 3
    bnez    t0, 1b
    sub     a5, a4, a3
    add     a5, a5, a2                  # the end of the destination
    slli    t4, a3, 3                   # how many low bits of a source word to drop
    not     t3, t4                      # 31 minus that: a shift uses the low 5 bits
    andi    a3, a3, -4
    lw      t1, 0(a3)
2:  srl     t0, t1, t4
    addi    a3, a3, 4
    bgeu    a3, a4, 4f
    lw      t1, 0(a3)
    slli    t5, t1, 1
    sll     t5, t5, t3
    or      t0, t0, t5
    sw      t0, 0(a2)
    addi    a2, a2, 4
    bltu    a2, a5, 2b
3:  ret
4:  sw      t0, 0(a2)
    ret
.size _copy_bytes, . - _copy_bytes
