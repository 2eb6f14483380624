# The heap of a program that may allocate without bound: mark and sweep, with no moving.
# docs/chocopy.md gives the layout of objects and descriptors.
#
# The heap is a row of objects and free runs. A free run starts with its size plus FREE; one of at
# least MIN_RUN bytes is also in a list, through its second word. Allocation bumps tp along one
# run, up to _heap_limit.
#
# A collection takes any word on the stack, in a register or in writable data that points into an
# object for a root. To find the object, it first indexes the heap in cards of 32 words. The cards
# and the mark stack lie above the heap's end.
#
# With GC_STRESS defined, every allocation collects.

.equ FREE, 2
.equ MIN_RUN, 16
.equ MAX_HEAP, 0x40000000
.ifdef GC_STRESS
.equ FIRST_HEAP, 0
.equ MIN_FREE, 512
.else
.equ FIRST_HEAP, 0x800000
.equ MIN_FREE, 0x400000
.endif

.equ CARD_STARTS, 0                     # a bit for each word that starts an object
.equ CARD_MARKS, 4                      # a bit for each object reached
.equ CARD_BEFORE, 8                     # the last object to start in an earlier card
.equ CARD_SIZE, 12

# \size = the bytes of \object, whose descriptor is in \size. It changes t0.
.macro object_size size, object
    lw      \size, 0(\size)
    bgtz    \size, 9f
    lw      t0, 4(\object)
    mul     t0, t0, \size
    li      \size, 11
    sub     \size, \size, t0
    andi    \size, \size, -4
9:
.endm

# Applies \op (sw or lw) to every register that the program may be using.
.macro each_register op
.set .Loffset, 0
.irp register, ra, a0, a1, a2, a3, a4, a5, a6, a7, t2, t3, t4, t5, t6, s0, s1, s2, s3, s4, s5, s6, s7, s8, s9, s10, s11
    \op     \register, .Loffset(sp)
    .set    .Loffset, .Loffset + 4
.endr
.endm

.section .text._start
.globl _start
.type _start, @function
_start:
.option push
.option norelax
    la      gp, __global_pointer$
.option pop
    sw      sp, .Lstack_base, t0
    li      a0, 0
    li      a7, 214                     # brk
    ecall
    addi    tp, a0, 127
    andi    tp, tp, -128
    neg     t1, tp
    sw      t1, .Lheap_start_negated, t0
    li      t1, FIRST_HEAP + FIRST_HEAP / 8
    add     t1, t1, tp
    mv      a0, t1
    ecall
    li      t0, FIRST_HEAP
    bgeu    a0, t1, 1f
    li      t0, 0                       # refused: the first collection takes what there is
1:  add     t1, t0, tp
    sw      t1, .Lheap_end, t0
    sw      t1, _heap_limit, t0
    li      a0, 0                       # so that it is no root once the heap has grown
    tail    main                        # which ends the program itself
.size _start, . - _start

# _malloc(a0: bytes, a multiple of 4) -> the block, not zeroed. It changes t0 and t1.
# The block's descriptor, and its length if it has one, must be stored before the next call.
.section .text._malloc
.globl _malloc
.type _malloc, @function
_malloc:
    lw      t0, _heap_limit
    sub     t0, t0, tp
    bltu    t0, a0, .Lnext_run
.ifdef GC_STRESS
    sub     t0, t0, a0
    add     t1, tp, a0
    beqz    t0, 1f
    addi    t0, t0, FREE
    sw      t0, 0(t1)
1:  sw      t1, _heap_limit, t0
    sw      zero, .Lfree_runs, t0
.endif
    add     tp, tp, a0
    sub     a0, tp, a0
    ret
.Lnext_run:
    beqz    t0, 2f
    addi    t0, t0, FREE
    sw      t0, 0(tp)
2:  lw      t1, .Lfree_runs
    beqz    t1, .Lno_run
    mv      tp, t1
    lw      t0, 4(tp)
    sw      t0, .Lfree_runs, t1
    lw      t0, 0(tp)
    add     t0, t0, tp
    addi    t0, t0, -FREE
    sw      t0, _heap_limit, t1
    j       _malloc
.Lno_run:
    addi    sp, sp, -112
    each_register sw
    sw      zero, 104(sp)
    sw      zero, 108(sp)
    sw      zero, _heap_limit, t0
    jal     _collect
    each_register lw
    addi    sp, sp, 112
    j       2b
.size _malloc, . - _malloc

# _collect(a0: bytes) lists the free runs, one of them at least that long. It keeps no register.
#
#   s0  the heap's start       s3  the mark stack's base     s6  bytes of roots and live objects
#   s1  its end; the cards     s4  its top                   s7  the bytes wanted
#   s2  its size               s5  its limit                 s8  CARD_SIZE
.section .text._collect
.type _collect, @function
_collect:
    mv      s7, a0
    lw      s0, .Lheap_start_negated
    neg     s0, s0
    lw      s1, .Lheap_end
    sub     s2, s1, s0
    li      s8, CARD_SIZE
    srli    s5, s2, 3
    add     s5, s5, s1
    li      s6, 0
    beqz    s2, .Lsweep

# Index: a1 walks the heap; a2 is the card that ends at a3, with starts a4; a5 is the last object.
# a7 is the last descriptor of a fixed size, t2: a row of like objects then waits on no load.
    mv      a1, s0
    mv      a2, s1
    addi    a3, s0, 128
    li      a4, 0
    li      a5, 0
    li      a6, 1
    li      a7, 0
    sw      zero, CARD_BEFORE(a2)
.Lindex:
    lw      t1, 0(a1)
    bne     t1, a7, .Lother_kind
    mv      t1, t2
.Lobject:
    srli    t0, a1, 2
    sll     t0, a6, t0
    or      a4, a4, t0
    mv      a5, a1
.Lnext:
    add     a1, a1, t1
    bltu    a1, a3, .Lindex
3:  sw      a4, CARD_STARTS(a2)
    sw      zero, CARD_MARKS(a2)
    addi    a2, a2, CARD_SIZE
    sw      a5, CARD_BEFORE(a2)
    li      a4, 0
    addi    a3, a3, 128
    bgeu    a1, a3, 3b
    bltu    a1, s1, .Lindex
    j       .Lmark
.Lother_kind:
    andi    t0, t1, 3                   # FREE, or the SPARE of growth.s
    sub     t1, t1, t0
    bnez    t0, .Lnext
    lw      t0, 0(t1)
    blez    t0, 1f
    mv      a7, t1
    mv      t2, t0
1:  object_size t1, a1
    j       .Lobject

# Mark: scan the words from a1 to a2 that the mask a3 selects. s9 is 1 until the data is scanned.
# If the mark stack overflows, s10 is set, and s11 later goes over every marked object again.
.Lmark:
    mv      s3, a2
    mv      s4, a2
    li      s10, 0
    mv      s11, s1
    mv      a1, sp
    lw      a2, .Lstack_base
    sub     s6, a2, a1
    li      a3, -1
    li      s9, 1
.Lscan:
    lw      a4, 0(a1)
    andi    t0, a3, 1
    srai    a3, a3, 1
    beqz    t0, .Lscanned
.Lfind_object:
    sub     t1, a4, s0
    bgeu    t1, s2, .Lscanned
    srli    a5, t1, 7
    mul     a5, a5, s8
    add     a5, a5, s1
    srli    t1, t1, 2
    lw      t2, CARD_STARTS(a5)
    not     t0, t1
    sll     t2, t2, t0                  # this word's bit is now the sign
    bgez    t2, .Linterior
    sll     t1, a6, t1
    lw      t2, CARD_MARKS(a5)
    and     t0, t2, t1
    bnez    t0, .Lscanned
    or      t2, t2, t1
    sw      t2, CARD_MARKS(a5)
    bgeu    s4, s5, .Loverflow
    sw      a4, 0(s4)
    addi    s4, s4, 4
.Lscanned:
    addi    a1, a1, 4
    bltu    a1, a2, .Lscan
.Lpop:
    beq     s4, s3, .Lstack_done
    addi    s4, s4, -4
    lw      a1, 0(s4)
    andi    a1, a1, -4
.Lvisit:
    lw      a2, 0(a1)
    lw      a3, 4(a2)
    beqz    a3, .Lpop
    object_size a2, a1
    add     a2, a2, a1
    addi    a1, a1, 4
    j       .Lscan
.Linterior:
    bnez    t2, 4f
    lw      a4, CARD_BEFORE(a5)
    j       .Lfind_object
4:  slli    t2, t2, 1
    addi    a4, a4, -4
    bgez    t2, 4b
    j       .Lfind_object
.Loverflow:
    li      s10, 1
    j       .Lscanned
.Lstack_done:
    beqz    s9, .Lrescan
    li      s9, 0
    la      a1, __DATA_BEGIN__
    la      a2, _end
    andi    a1, a1, -4
    li      a3, -1
    j       .Lscan
.Lrescan:
    bltu    s11, s1, 1f
    beqz    s10, .Lsweep
    li      s10, 0
    mv      s11, s0
1:  mv      a1, s11
    sub     t1, s11, s0
    srli    t0, t1, 7
    mul     t0, t0, s8
    add     t0, t0, s1
    lw      t2, CARD_MARKS(t0)
    srli    t1, t1, 2
    srl     t2, t2, t1
    bnez    t2, 2f
    ori     s11, s11, 124               # no more in this card
2:  addi    s11, s11, 4
    andi    t2, t2, 1
    bnez    t2, .Lvisit
    j       .Lrescan

# Sweep: a1 is the end of the last live object; a2 is the card that starts at a3; a4 is where the
# list of runs goes on; s9 counts the bytes in runs that are long enough.
.Lsweep:
    mv      s10, ra
    mv      a1, s0
    mv      a2, s1
    mv      a3, s0
    la      a4, .Lfree_runs
    li      s9, 0
    beqz    s2, .Lgrow
.Lsweep_card:
    lw      a6, CARD_MARKS(a2)
    beqz    a6, 8f
    mv      a5, a3
5:  andi    t0, a6, 1
    beqz    t0, 7f
    beq     a5, a1, 6f
    jal     _free_run
6:  lw      t1, 0(a5)
    object_size t1, a5
    add     a1, a5, t1
    add     s6, s6, t1
7:  srli    a6, a6, 1
    addi    a5, a5, 4
    bnez    a6, 5b
8:  addi    a2, a2, CARD_SIZE
    addi    a3, a3, 128
    bltu    a3, s1, .Lsweep_card

# Grow by t2, so that twice as much is free as is live. Take less if the system refuses.
.Lgrow:
    slli    s6, s6, 1
    li      t2, MIN_FREE
    bgeu    t2, s6, 1f
    mv      t2, s6
1:  bgeu    t2, s7, 2f
    mv      t2, s7
2:  sub     t2, t2, s9
    sub     t0, s1, a1
    sub     t2, t2, t0
    addi    t2, t2, 127
    li      a7, 214                     # brk
    mv      a5, s1
3:  andi    t2, t2, -128
    blez    t2, 5f
    add     t1, s2, t2
    li      t0, MAX_HEAP
    bgeu    t1, t0, 4f
    srli    t0, t1, 3
    add     t1, t1, t0
    add     t1, t1, s0
    mv      a0, t1
    ecall
    bltu    a0, t1, 4f
    add     a5, s1, t2
    j       5f
4:  srli    t0, t2, 3
    sub     t2, t2, t0
    j       3b
5:  sw      a5, .Lheap_end, t0
    beq     a5, a1, 6f
    jal     _free_run
6:  sw      zero, 0(a4)
    mv      ra, s10
    bnez    s9, 7f
    j       _error_memory
7:  ret
.size _collect, . - _collect

# Makes a free run of a1 up to a5, for the sweep.
.section .text._free_run
.type _free_run, @function
_free_run:
    sub     t1, a5, a1
    addi    t0, t1, FREE
    sw      t0, 0(a1)
    li      t0, MIN_RUN
    bltu    t1, t0, 1f
    sw      a1, 0(a4)
    addi    a4, a1, 4
    bltu    t1, s7, 1f
    add     s9, s9, t1
1:  ret
.size _free_run, . - _free_run

.section .sbss._heap, "aw", @nobits
.globl _heap_limit
.balign 4
_heap_limit:
    .zero   4
.Lheap_start_negated:                   # so that it is no root for the first object
    .zero   4
.Lheap_end:
    .zero   4
.Lfree_runs:
    .zero   4
.Lstack_base:
    .zero   4
