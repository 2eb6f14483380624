# Copying, for size.

# _copy_words(a2: to, a3: a sequence, a4: bytes) copies elements from the start of the sequence, lowest
# first, and leaves a2 after the copy. It may change a3, a4, t0 and t1.
.section .text._copy_words
.type _copy_words, @function
_copy_words:
    add     a4, a4, a3
    beq     a3, a4, 2f
1:  lw      t0, 8(a3)
    sw      t0, 0(a2)
    addi    a2, a2, 4
    addi    a3, a3, 4
    bne     a3, a4, 1b
2:  ret
.size _copy_words, . - _copy_words

# _copy_bytes(a2: to, a3: from, a4: the end of the source) copies the last bytes of a string.
# It may change a2, a3, a5, t0, t1 and t3 to t5.
.section .text._copy_bytes
.type _copy_bytes, @function
_copy_bytes:
    beq     a3, a4, 2f
1:  lbu     t0, 0(a3)
    sb      t0, 0(a2)
    addi    a2, a2, 1
    addi    a3, a3, 1
    bne     a3, a4, 1b
2:  ret
.size _copy_bytes, . - _copy_bytes
