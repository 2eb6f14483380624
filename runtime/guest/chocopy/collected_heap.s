# The heap of a program that may allocate without bound: its allocators, and how it grows.
# collector.s frees garbage, and docs/collector.md explains the whole.
#
#   .Lheap_start       tp         .Lheap_end                the break
#   | objects          | free     | the collector's tables  |
#
# Allocation moves tp up to s11, the limit. A collection slides the live objects together and moves
# tp back. The limit is .Lheap_end, except under GC_STRESS, where it stays 0.
# With GC_STRESS defined, every allocation collects, and every collection moves every object.

.equ MAX_HEAP, 0x40000000
.ifdef GC_STRESS
.equ FIRST_HEAP, 0
.equ MIN_FREE, 4096
.else
.equ FIRST_HEAP, 0x800000
.equ MIN_FREE, 0x400000
.endif
.equ TABLES_SHIFT, 3                    # the tables take an eighth of the heap's size
.equ TABLES_EXTRA, 64                   # and this much more
.equ CARD_BYTES, 128                    # the objects start at a multiple of this
.equ LARGEST_INLINE_OBJECT, 2048

# An allocator that must collect pushes a save area, in which register xN has the word at 4 * N.
.equ SAVE_AREA, 128
.equ SAVED_RA, 4
.equ SAVED_T0, 20
.equ SAVED_A0, 40
.equ SAVED_A1, 44
.equ SAVED_A3, 52
.equ SAVED_T3, 112

# Returns a block of a0 bytes if there is room for it, and otherwise goes on.
.macro allocate_if_room
.ifndef GC_STRESS
    sub     t0, s11, tp
    bltu    t0, a0, 9f
    add     tp, tp, a0
    sub     a0, tp, a0
    ret
9:
.endif
.endm

.section .text._start
.globl _start
.type _start, @function
_start:
.option push
.option norelax
    la      gp, __global_pointer$
.option pop
    li      a0, 0
    li      a7, 214                     # brk
    ecall
    addi    tp, a0, CARD_BYTES - 1
    andi    tp, tp, -CARD_BYTES
    sw      tp, .Lheap_bottom, t0
.ifdef GC_STRESS
    sw      tp, .Lheap_start, t0
.endif
    li      t1, FIRST_HEAP + (FIRST_HEAP >> TABLES_SHIFT) + TABLES_EXTRA
    add     t1, t1, tp
    mv      a0, t1
    ecall
    li      t0, FIRST_HEAP
    bgeu    a0, t1, 1f
    li      t0, 0                       # refused: the first allocation takes what it can get
1:  add     t1, t0, tp
    sw      t1, .Lheap_end, t0
.ifndef GC_STRESS
    mv      s11, t1
.endif
    tail    main                        # which ends the program itself
.size _start, . - _start

# _malloc(a0: bytes, a multiple of 4) -> the block, not zeroed. It changes t0 and t1.
# The block's descriptor, length and references must be stored before anything else is allocated.
.section .text._malloc
.globl _malloc
.type _malloc, @function
_malloc:
    allocate_if_room
    la      t0, .Lmap_of_malloc
    j       _collect_and_allocate
.size _malloc, . - _malloc

# As _malloc, for a routine that joins the sequences in a1 and a3, which it keeps alive and up to
# date. The routine has no frame, and its return address is in t3.
.section .text._malloc_to_join
.globl _malloc_to_join
.type _malloc_to_join, @function
_malloc_to_join:
    allocate_if_room
    la      t0, .Lmap_of_a1_and_a3
    j       _collect_and_allocate
.size _malloc_to_join, . - _malloc_to_join

# As _malloc_to_join, where a1 is an element for a list whose descriptor is a2: perhaps an integer.
.section .text._malloc_to_append
.globl _malloc_to_append
.type _malloc_to_append, @function
_malloc_to_append:
    allocate_if_room
    lw      t1, DESCRIPTOR_REFERENCES(a2)
    la      t0, .Lmap_of_a3
    beqz    t1, 1f
    la      t0, .Lmap_of_a1_and_a3
1:  j       _collect_and_allocate
.size _malloc_to_append, . - _malloc_to_append

# The end of an allocator that found no room. t0 is the allocator's stack map.
.section .text._collect_and_allocate
.type _collect_and_allocate, @function
_collect_and_allocate:
    addi    sp, sp, -SAVE_AREA
    sw      ra, SAVED_RA(sp)
    sw      a0, SAVED_A0(sp)
    jal     _collect
    lw      ra, SAVED_RA(sp)
    lw      a0, SAVED_A0(sp)
    addi    sp, sp, SAVE_AREA
    add     tp, tp, a0
    sub     a0, tp, a0
    ret
.size _collect_and_allocate, . - _collect_and_allocate

# _refill() makes room at tp for an object that compiled code allocates itself.
# It keeps every register but ra.
.section .text._refill
.globl _refill
.type _refill, @function
_refill:
    addi    sp, sp, -SAVE_AREA
    sw      ra, SAVED_RA(sp)
    sw      t0, SAVED_T0(sp)
    sw      a0, SAVED_A0(sp)
    li      a0, LARGEST_INLINE_OBJECT
    la      t0, .Lmap_of_malloc
    jal     _collect
    lw      ra, SAVED_RA(sp)
    lw      t0, SAVED_T0(sp)
    lw      a0, SAVED_A0(sp)
    addi    sp, sp, SAVE_AREA
    ret
.size _refill, . - _refill

# The allocators' stack maps, in the format of roots.s. Their frame is the save area.
.section .rodata._allocator_maps, "a"
.balign 4
.Lmap_of_malloc:
    .word   0, .Lnothing, 0, .Lframe_of_malloc
.Lmap_of_a1_and_a3:
    .word   0, .La1_and_a3, 0, .Lframe_of_routine
.Lmap_of_a3:
    .word   0, .La1_and_a3 + 1, 0, .Lframe_of_routine
.Lframe_of_malloc:
    .word   SAVE_AREA, SAVED_RA, .Lnothing, 0
.Lframe_of_routine:
    .word   SAVE_AREA, SAVED_T3, .Lnothing, 0
.Lnothing:
    .word   0
.La1_and_a3:
    .byte   SAVED_A1, SAVED_A3, 0

# _grow_heap(a0: bytes wanted, a1: bytes of stack) makes room for a0 bytes at tp, or ends the
# program. It asks for twice as much free space as the next collection will have to trace, so that
# collecting costs a constant for each byte allocated, and settles for less if the system refuses.
#
#   a2  the heap's bottom    a3  the least size that will do    a4  the free space to ask for
.section .text._grow_heap
.type _grow_heap, @function
_grow_heap:
    lw      a2, .Lheap_bottom
    sub     a3, tp, a2
    add     a3, a3, a0
    li      t1, MAX_HEAP
    bgeu    a3, t1, 5f
    add     a4, a3, a1
    slli    a4, a4, 1
    li      t0, MIN_FREE
    bgeu    a4, t0, 1f
    mv      a4, t0
1:  sub     t0, t1, a3
    bgeu    t0, a4, 2f
    mv      a4, t0
2:  lw      a5, .Lheap_end
    li      a7, 214                     # brk
3:  add     t1, a3, a4
    add     t2, a2, t1                  # the new end
    bgeu    a5, t2, 4f
    srli    t1, t1, TABLES_SHIFT
    add     t1, t1, t2
    addi    t1, t1, TABLES_EXTRA
    mv      a0, t1
    ecall
    bgeu    a0, t1, 6f
    beqz    a4, 5f
    srli    t0, a4, 3                   # refused: ask for an eighth less
    sub     a4, a4, t0
    addi    a4, a4, -1
    andi    a4, a4, -4
    j       3b
6:  sw      t2, .Lheap_end, t0
4:  ret
5:  j       _error_memory
.size _grow_heap, . - _grow_heap

# The objects start at the heap's bottom, except under GC_STRESS. Only then are these two words.
.section .sbss._heap, "aw", @nobits
.balign 4
.Lheap_bottom:
.ifdef GC_STRESS
    .zero   4
.endif
.Lheap_start:
    .zero   4
.Lheap_end:
    .zero   4
