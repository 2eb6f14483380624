# Copying, for speed. copy_small.s has the same routines, and says what they do.

# It enters its loop of eight words part of the way down (Duff's device).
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

# Bytes until the destination is aligned, then words, each made from two of the source's.
# The last word's spare bytes are overwritten.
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
    slli    t4, a3, 3                   # the bits of a source word that are behind
    not     t3, t4                      # and 31 less that, as shifts count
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
