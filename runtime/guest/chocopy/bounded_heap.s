# The heap of a program that allocates only a little: it grows, and nothing is ever freed.
# collected_heap.s has the same routines, and says what each does.
#
# tp is the next free byte, and s11 the end of the heap. Both start as 0.

.section .text._malloc
.globl _malloc
.globl _malloc_to_join
.globl _malloc_to_append
.type _malloc, @function
_malloc_to_join:
_malloc_to_append:
_malloc:
    sub     t0, s11, tp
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
    mv      s11, a0
    mv      a7, t1
    sub     t1, a0, tp
    mv      a0, t0
    bgeu    t1, t0, 1b
    j       _error_memory
.size _malloc, . - _malloc

.section .text._refill
.globl _refill
.type _refill, @function
_refill:
    addi    sp, sp, -16
    sw      a0, 0(sp)
    sw      a7, 4(sp)
    li      a7, 214                     # brk
    bnez    tp, 1f
    li      a0, 0
    ecall
    mv      tp, a0
1:  li      s11, 4096
    add     s11, s11, tp
    mv      a0, s11
    ecall
    bltu    a0, s11, 2f
    lw      a0, 0(sp)
    lw      a7, 4(sp)
    addi    sp, sp, 16
    ret
2:  j       _error_memory
.size _refill, . - _refill
