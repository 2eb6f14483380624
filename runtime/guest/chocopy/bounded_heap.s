# The heap of a program that allocates only so much: it grows, and nothing is ever freed.
#
# tp is the next free byte, and _heap_limit the end of the heap. Both start as 0.

# _malloc(a0: bytes, a multiple of 4) -> the block, not zeroed. It changes t0 and t1.
.section .text._malloc
.globl _malloc
.type _malloc, @function
_malloc:
    lw      t0, _heap_limit
    sub     t0, t0, tp
    bltu    t0, a0, 2f
1:  add     tp, tp, a0
    sub     a0, tp, a0
    ret
2:  mv      t0, a0
    mv      t1, a7
    li      a7, 214                     # brk
    bnez    tp, 3f
    li      a0, 0
    ecall
    mv      tp, a0
3:  add     a0, tp, t0
    addi    a0, a0, 2044                # some to spare
    ecall
    sw      a0, _heap_limit, a7
    mv      a7, t1
    sub     t1, a0, tp
    mv      a0, t0
    bgeu    t1, t0, 1b
    j       _error_memory
.size _malloc, . - _malloc

.section .sbss._heap_limit, "aw", @nobits
.globl _heap_limit
.balign 4
_heap_limit:
    .zero   4
