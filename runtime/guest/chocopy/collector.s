# The garbage collector: it marks the live objects, then slides them together, in their order.
# After Kermany and Petrank, "The Compressor" (2006). roots.s finds the references.
#
# The heap is divided into cards of 32 words. For each, a table above the heap has a bit for every
# word of a live object, and the address to which the card's first live word will move. So an
# object's new address is that of its card plus the live words before it, and objects need no
# room for a mark or a forwarding address.
#
# Throughout a collection:
#
#   s0   the first object          s3, s4, s5  the visitor, as roots.s says
#   s1   the end of the last       s6  the top of the mark stack
#   s2   the table of cards,       s7  its limit
#        as if from address 0      s8  its base
#   s10  where the first will go   s9  1 if an object was marked but did not fit on it
#
# After marking, s6 to s9 hold the constants of live_bytes.

.equ CARD_LIVE, 0                       # the bits
.equ CARD_DESTINATION, 4                # the address, less 4
.equ CARD_SIZE, 8

# \card = the table's entry for \address.
.macro card_of card, address
    srli    \card, \address, 7
    slli    \card, \card, 3
    add     \card, \card, s2
.endm

# \bits = 4 times the number of ones in \bits. It changes t0.
.macro live_bytes bits
    srli    t0, \bits, 1
    and     t0, t0, s6
    sub     \bits, \bits, t0
    srli    t0, \bits, 2
    and     t0, t0, s7
    and     \bits, \bits, s7
    add     \bits, \bits, t0
    srli    t0, \bits, 4
    add     \bits, \bits, t0
    and     \bits, \bits, s8
    mul     \bits, \bits, s9
    srli    \bits, \bits, 24
.endm

# Moves a3 up to the first word that is live, or with \dead to the first that is not.
.macro skip_to_word dead
    card_of t1, a3
    lw      t2, CARD_LIVE(t1)
.if \dead
    not     t2, t2
.endif
    srli    t0, a3, 2
    srl     t2, t2, t0
    bnez    t2, 9f
7:  addi    t1, t1, CARD_SIZE
    lw      t2, CARD_LIVE(t1)
.if \dead
    not     t2, t2
.endif
    beqz    t2, 7b
    sub     a3, t1, s2
    slli    a3, a3, 4
    j       9f
8:  srli    t2, t2, 1
    addi    a3, a3, 4
9:  andi    t0, t2, 1
    beqz    t0, 8b
.endm

# Applies \op (sw or lw) to the registers that an allocator has not put in the save area itself.
.macro other_registers op
.irp number, 6, 7, 8, 9, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
    \op     x\number, 4 * \number(sp)
.endr
.endm

# The frame of _collect, below the save area. It starts with the table that _visit_roots uses.
.equ COLLECT_MAP, 128
.equ COLLECT_WANTED, 132
.equ COLLECT_RA, 136
.equ COLLECT_STACK_BYTES, 140
.equ COLLECT_FRAME, 144

# _collect(a0: bytes, t0: the caller's stack map) makes room for so many bytes at tp, or ends the
# program. sp is the save area, in which the caller has put ra, t0 and a0 if it needs them.
# Every other register is kept, or follows its object.
.section .text._collect
.type _collect, @function
_collect:
    other_registers sw
    sw      zero, 0(sp)
    addi    sp, sp, -COLLECT_FRAME
    sw      t0, COLLECT_MAP(sp)
    sw      a0, COLLECT_WANTED(sp)
    sw      ra, COLLECT_RA(sp)
    sw      zero, COLLECT_STACK_BYTES(sp)
    lw      s0, .Lheap_start
    mv      s1, tp
    beq     s0, s1, .Lcollected

# Clear the cards. One more, with a bit set, ends every search; the mark stack has what is left.
    lw      t1, .Lheap_end
    lw      t0, .Lheap_bottom
    sub     s7, t1, t0
    srli    s7, s7, TABLES_SHIFT
    add     s7, s7, t1
    addi    s7, s7, TABLES_EXTRA - 4
    srli    t0, s0, 4
    sub     s2, t1, t0
    card_of t2, s1
1:  sw      zero, CARD_LIVE(t1)
    addi    t1, t1, CARD_SIZE
    bgeu    t2, t1, 1b
    li      t0, 1
    sw      t0, CARD_LIVE(t1)
    addi    s8, t1, CARD_SIZE

# Mark. If the mark stack overflows, go over all that is marked to find what was left out.
    mv      s3, s0
    sub     s4, s1, s0
    la      s5, _mark
    mv      s6, s8
    li      s9, 0
    jal     _visit_roots
.ifdef GC_STRESS
    beqz    a0, 2f
    ebreak                              # a call that collects has no stack map
2:
.endif
    bnez    a0, .Lcollected             # without all the roots, nothing is known to be garbage
    sub     a5, a5, sp
    sw      a5, COLLECT_STACK_BYTES(sp)
    mv      s11, s1                     # how far that search has come
.Lnext_marked:
    beq     s6, s8, .Lnext_run
    addi    s6, s6, -4
    lw      a2, 0(s6)
    mv      a3, a2
    jal     _visit_objects
    j       .Lnext_marked
.Lnext_run:
    jal     _find_run
    bgeu    a2, s1, 3f
    jal     _visit_objects
    j       .Lnext_marked
3:  beqz    s9, .Lplan
    li      s9, 0
    mv      s11, s0
    j       .Lnext_run

# Give each card that has live words its destination.
.Lplan:
    mv      s10, s0
.ifdef GC_STRESS
    jal     _choose_destination
.endif
    li      s6, 0x55555555
    li      s7, 0x33333333
    li      s8, 0x0f0f0f0f
    li      s9, 0x04040404
    card_of t1, s0
    card_of t3, s1
    addi    t3, t3, CARD_SIZE
    addi    t4, s10, -4
4:  lw      t2, CARD_LIVE(t1)
    addi    t1, t1, CARD_SIZE
    beqz    t2, 4b
    sw      t4, CARD_DESTINATION - CARD_SIZE(t1)
    live_bytes t2
    add     t4, t4, t2
    bgeu    t3, t1, 4b

# Update the references and move the objects. Those before the first gap stay where they are.
    bne     s10, s0, 5f
    mv      a3, s0
    skip_to_word 1
    mv      s3, a3
    li      s4, 0
    beq     s3, t4, .Lcompact           # t4 is where the objects will end: none moves
    sub     s4, s1, s3
5:  la      s5, _forward
    jal     _visit_roots
.Lcompact:
    mv      s11, s0
    mv      tp, s10
6:  jal     _find_run
    bgeu    a2, s1, .Lcompacted
    mv      a7, a2
    beqz    s4, 1f
    jal     _visit_objects
1:  mv      a0, tp
    mv      a1, a7
    sub     a2, s11, a7
    add     tp, tp, a2
    jal     _move_objects
    j       6b
.Lcompacted:
.ifdef GC_STRESS
    jal     _abandon_objects
.endif

.Lcollected:
    lw      a0, COLLECT_WANTED(sp)
    lw      a1, COLLECT_STACK_BYTES(sp)
    jal     _grow_heap
    lw      ra, COLLECT_RA(sp)
    addi    sp, sp, COLLECT_FRAME
    other_registers lw
.ifndef GC_STRESS
    lw      s11, .Lheap_end
.endif
    ret
.size _collect, . - _collect

# The visitor that marks: it sets the bit of each word of the object a1, and pushes the object if it
# has references of its own.
.section .text._mark
.type _mark, @function
_mark:
    card_of t1, a1
    lw      t2, CARD_LIVE(t1)
    srli    t3, a1, 2
    srl     t0, t2, t3
    andi    t0, t0, 1
    bnez    t0, 5f
    lw      t4, 0(a1)
    lw      t0, DESCRIPTOR_REFERENCES(t4)
    beqz    t0, 1f
    bgeu    s6, s7, 6f
    sw      a1, 0(s6)
    addi    s6, s6, 4
1:  lw      t4, DESCRIPTOR_SIZE(t4)
    bgtz    t4, 2f
    sequence_size t4, a1
2:  andi    t0, a1, CARD_BYTES - 1
    add     t4, t4, t0                  # the object's end, from the start of the card
    li      a1, -1
    sll     t3, a1, t3                  # the bits from its start
    sltiu   t0, t4, CARD_BYTES
    bnez    t0, 4f
3:  or      t2, t2, t3
    sw      t2, CARD_LIVE(t1)
    addi    t1, t1, CARD_SIZE
    lw      t2, CARD_LIVE(t1)
    li      t3, -1
    addi    t4, t4, -CARD_BYTES
    sltiu   t0, t4, CARD_BYTES
    beqz    t0, 3b
4:  srli    t4, t4, 2
    sll     t0, a1, t4                  # the bits from its end
    xor     t3, t3, t0
    or      t2, t2, t3
    sw      t2, CARD_LIVE(t1)
5:  ret
6:  li      s9, 1
    j       1b
.size _mark, . - _mark

# The visitor that updates: it stores at a0 the address to which the object a1 will move.
.section .text._forward
.type _forward, @function
_forward:
    card_of t1, a1
    lw      t2, CARD_LIVE(t1)
    lw      t3, CARD_DESTINATION(t1)
    srli    t0, a1, 2
    not     t0, t0
    sll     t2, t2, t0                  # the object's first bit and those before it
    live_bytes t2
    add     t3, t3, t2
    sw      t3, 0(a0)
    ret
.size _forward, . - _forward

# _find_run() finds the next run of adjacent live objects, from s11 on: it lies from a2 up to a3, and
# s11 moves to its end. If there is none, a2 is at or past s1.
.section .text._find_run
.type _find_run, @function
_find_run:
    mv      a3, s11
    skip_to_word 0
    mv      a2, a3
    bgeu    a2, s1, 1f
    skip_to_word 1
    mv      s11, a3
1:  ret
.size _find_run, . - _find_run

# _move_objects(a0: to, a1: from, a2: bytes) moves a run of live objects. A debugger follows objects
# by watching its calls, so it is also called for a run that stays.
.section .text._move_objects
.type _move_objects, @function
_move_objects:
    bne     a0, a1, 1f
    ret
1:  mv      a4, a2
    mv      a2, a0
    addi    a3, a1, -8
    j       _copy_words
.size _move_objects, . - _move_objects

# For GC_STRESS: sets s10 to free space below or above the objects, if either is large enough.
.section .text._choose_destination
.type _choose_destination, @function
_choose_destination:
    sub     t0, s1, s0
    lw      s10, .Lheap_bottom
    add     t1, s10, t0
    bgeu    s0, t1, 1f
    addi    s10, s1, CARD_BYTES - 1
    andi    s10, s10, -CARD_BYTES
    add     t1, s10, t0
    lw      t2, .Lheap_end
    bgeu    t2, t1, 1f
    mv      s10, s0
1:  ret
.size _choose_destination, . - _choose_destination

# For GC_STRESS: fills the objects' old place with junk, so that a stale reference is soon noticed.
.section .text._abandon_objects
.type _abandon_objects, @function
_abandon_objects:
    beq     s10, s0, 2f
    sw      s10, .Lheap_start, t0
    li      t0, 0xdeadbeef
1:  sw      t0, 0(s0)
    addi    s0, s0, 4
    bne     s0, s1, 1b
2:  ret
.size _abandon_objects, . - _abandon_objects
