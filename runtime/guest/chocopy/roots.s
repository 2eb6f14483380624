# Finds every reference, for the collector: in registers, frames and globals by the stack maps that
# the compiler writes, and in objects by their descriptors.
#
# Each reference to the s4 bytes from s3 is given to a visitor, the routine at s5, with the address of
# the reference in a0 and its value in a1. The visitor may change a1 and t0 to t4.

.equ DESCRIPTOR_SIZE, 0                 # an instance's bytes, or minus those of a sequence's element
.equ DESCRIPTOR_REFERENCES, 4           # 0 if it has none; for an instance, a list of their offsets

# The program has a stack map for each call that may collect, from _stack_maps up to _stack_maps_end
# in order of address. A register is named by 4 times its number, and every list ends with 0.
.equ MAP_RETURN_ADDRESS, 0
.equ MAP_REGISTERS, 4                   # a list of bytes: the registers that hold live references
.equ MAP_NUMBER, 8                      # which of its function's calls this is
.equ MAP_FRAME, 12
.equ MAP_SIZE, 16

.equ FRAME_BYTES, 0
.equ FRAME_LINK, 4                      # the register with the return address: x0 in the last frame
.equ FRAME_SLOTS, 8                     # a list of the words that hold references at some calls
.equ FRAME_SAVES, 12                    # from here on, pairs: a register, and where it is saved

.equ SLOT_CALLS, 0                      # the word is live at so many calls,
.equ SLOT_FIRST_CALL, 4                 # from the one with this number on
.equ SLOT_OFFSET, 8
.equ SLOT_SIZE, 12

# Visits the word at a0.
.macro visit
    lw      a1, 0(a0)
    sub     t0, a1, s3
    bgeu    t0, s4, 9f
    jalr    s5
9:
.endm

# \size = the bytes of \sequence, given its descriptor's first word in \size. It changes t0.
.macro sequence_size size, sequence
    lw      t0, 4(\sequence)
    mul     t0, t0, \size
    li      \size, 11
    sub     \size, \size, t0
    andi    \size, \size, -4
.endm

# _visit_roots() visits the globals and then each frame, from the allocator's outwards. It gives 0 in
# a0 and the end of the stack in a5, or 1 in a0 if some call has no stack map.
#
# A register's value is wherever the nearest callee saved it, or else in the save area. The 32 words
# at sp say where, for the frame at hand.
#
#   a4  the stack map    a5  the frame    a6  the frame's description    a7  the save area
.section .text._visit_roots
.type _visit_roots, @function
_visit_roots:
    mv      t6, ra
    la      a2, _global_roots
    j       2f
1:  visit
    addi    a2, a2, 4
2:  lw      a0, 0(a2)
    bnez    a0, 1b

    addi    a7, sp, COLLECT_FRAME
    addi    t0, sp, SAVE_AREA
3:  addi    t0, t0, -4
    addi    t1, t0, COLLECT_FRAME
    sw      t1, 0(t0)
    bne     t0, sp, 3b
    lw      a4, COLLECT_MAP(sp)
    mv      a5, a7

# A caller and its callee may both name a register. Once visited, it is said to be where x0 is.
.Lvisit_frame:
    lw      a2, MAP_REGISTERS(a4)
    j       2f
1:  add     t0, t0, sp
    lw      a0, 0(t0)
    sw      a7, 0(t0)
    visit
    addi    a2, a2, 1
2:  lbu     t0, 0(a2)
    bnez    t0, 1b

    lw      a6, MAP_FRAME(a4)
    lw      a3, MAP_NUMBER(a4)
    lw      a2, FRAME_SLOTS(a6)
    j       5f
3:  lw      t1, SLOT_FIRST_CALL(a2)
    sub     t1, a3, t1
    bgeu    t1, t0, 4f
    lw      a0, SLOT_OFFSET(a2)
    add     a0, a0, a5
    visit
4:  addi    a2, a2, SLOT_SIZE
5:  lw      t0, SLOT_CALLS(a2)
    bnez    t0, 3b

# Step out to the caller.
    mv      a2, a6
    j       7f
6:  lw      t1, FRAME_SAVES + 4(a2)
    add     t0, t0, sp
    add     t1, t1, a5
    sw      t1, 0(t0)
    addi    a2, a2, 8
7:  lw      t0, FRAME_SAVES(a2)
    bnez    t0, 6b
    lw      t0, FRAME_BYTES(a6)
    add     a5, a5, t0
    lw      t0, FRAME_LINK(a6)
    add     t0, t0, sp
    lw      t0, 0(t0)
    lw      a0, 0(t0)                   # the return address
    beqz    a0, 3f

# Its stack map is the same one in a recursion, and otherwise found by binary search.
    lw      t0, MAP_RETURN_ADDRESS(a4)
    beq     t0, a0, .Lvisit_frame
    la      t1, _stack_maps
    la      a4, _stack_maps_end
1:  mv      t2, a4
2:  bgeu    t1, t2, 4f
    sub     t0, t2, t1
    srli    t0, t0, 1
    andi    t0, t0, -MAP_SIZE
    add     a4, t1, t0
    lw      t0, MAP_RETURN_ADDRESS(a4)
    beq     t0, a0, .Lvisit_frame
    bltu    a0, t0, 1b
    addi    t1, a4, MAP_SIZE
    j       2b
4:  li      a0, 1
3:  mv      ra, t6
    ret
.size _visit_roots, . - _visit_roots

# _visit_objects(a2: an object, a3: an address) visits the references in that object, and in those
# that follow it up to a3. It keeps a7.
.section .text._visit_objects
.type _visit_objects, @function
_visit_objects:
    mv      t6, ra
1:  lw      a4, 0(a2)
    lw      a5, DESCRIPTOR_REFERENCES(a4)
    lw      a4, DESCRIPTOR_SIZE(a4)
    bltz    a4, 4f
    beqz    a5, 3f
    lw      a0, 0(a5)
2:  add     a0, a0, a2
    visit
    addi    a5, a5, 4
    lw      a0, 0(a5)
    bnez    a0, 2b
3:  add     a2, a2, a4
    bltu    a2, a3, 1b
    mv      ra, t6
    ret
4:  sequence_size a4, a2
    beqz    a5, 3b
    addi    a0, a2, 8
    add     a5, a2, a4
    beq     a0, a5, 3b
5:  visit
    addi    a0, a0, 4
    bne     a0, a5, 5b
    j       3b
.size _visit_objects, . - _visit_objects
