# The heap: blocks with boundary tags, and a list of the free ones for each class of sizes.
#
# A block's header lies just before the address that the program gets, which is a multiple of 16.
# A block that is freed joins its free neighbours. New blocks are cut from the top, whose header
# stands for a block of no size that is in use.

.equ BEFORE, -2 * W                     # the size of the block before, or 0 for none
.equ SIZE, -W                           # with the header, plus USED
.equ NEXT, 0                            # a free block's neighbours in its list
.equ PREVIOUS, W
.equ USED, 1
.equ HEADER, 2 * W
.equ MIN_BLOCK, 4 * W

.equ HEAP_TOP, 0
.equ HEAP_END, W
.equ HEAP_CLASSES, 2 * W                # a bit for each list that may not be empty
.equ HEAP_LISTS, 3 * W
.equ CLASSES, 31                        # one for each size below 256, then for each power of 2
.equ EXACT_CLASSES, 16
.equ MAX_TRIES, 8                       # in a list whose blocks may be too small
.equ GROWTH, 1 << 16

# Takes a free block out of its list. The list's head serves as the NEXT of a block before the first.
.macro unlink block
    lx      t0, NEXT(\block)
    lx      t1, PREVIOUS(\block)
    sx      t0, NEXT(t1)
    beqz    t0, .+8
    sx      t1, PREVIOUS(t0)
.endm

# Gives a block its size and says whether it is used. Leaves the address of the next block in t1.
.macro set_size block, size, used
    addi    t0, \size, \used
    sx      t0, SIZE(\block)
    add     t1, \block, \size
    sx      \size, BEFORE(t1)
.endm

# Makes `block` the top of the heap a7.
.macro set_top block
    sx      \block, HEAP_TOP(a7)
    li      t0, USED
    sx      t0, SIZE(\block)
.endm

# Turns a request into the size of its block, unless no heap could hold it.
.macro block_size size, too_large
    srli    t0, \size, 31
    bnez    t0, \too_large
    seqz    t0, \size
    add     \size, \size, t0
    addi    \size, \size, HEADER + 15
    andi    \size, \size, -16
.endm

# The class of a size, and the address of its list in the heap a7.
.macro classify class, list, size
    srli    \class, \size, 4
    li      t0, EXACT_CLASSES
    bltu    \class, t0, 9f
    srli    t1, \size, 9
    mv      \class, t0
    li      t0, CLASSES - 1
8:  beqz    t1, 9f
    srli    t1, t1, 1
    addi    \class, \class, 1
    bne     \class, t0, 8b
9:  slli    \list, \class, 1 + XLEN / 32
    add     \list, a7, \list
    addi    \list, \list, HEAP_LISTS
.endm

.section .bss._libc_heap
.balign W
_libc_heap:
    .zero   HEAP_LISTS + CLASSES * W

.section .text.malloc
public malloc
malloc:
    j       _libc_allocate

.section .text.calloc
public calloc
calloc:
    enter   0, ra, s0
    mulhu   t0, a0, a1
    mul     s0, a0, a1
    li      a0, 0
    bnez    t0, 1f
    mv      a0, s0
    jal     _libc_allocate
    beqz    a0, 1f
    li      a1, 0
    mv      a2, s0
    jal     _libc_set
1:  leave   ra, s0
    ret

.section .text.free
public free
free:
    bnez    a0, 1f
    ret
1:  enter   0, ra
    jal     _libc_block_size
    leave   ra
    j       _libc_release

.section .text.realloc
public realloc
realloc:
    bnez    a0, 1f
    mv      a0, a1
    j       _libc_allocate
1:  enter   0, ra, s0, s1, s2, s3
    mv      s0, a0
    mv      s1, a1                      # the request
    jal     _libc_block_size
    mv      s2, a1                      # the block's size
    li      s3, 0                       # the result
    beqz    s1, 5f
    mv      a2, s1
    block_size a2, 6f
    lla     a7, _libc_heap
    add     a3, s0, s2
    lx      t2, SIZE(a3)
    andi    t0, t2, USED
    bnez    t0, 2f
    add     a1, s2, t2                  # a free block follows
    bltu    a1, a2, 4f
    unlink  a3
2:  bltu    a1, a2, 3f
    jal     _libc_cut
    mv      s3, s0
    j       6f
3:  lx      t0, HEAP_TOP(a7)
    bne     t0, a3, 4f
    sub     a0, a2, s2                  # the top follows
    li      t0, MIN_BLOCK
    bgeu    a0, t0, 8f
    mv      a0, t0
8:  add     s3, s2, a0
    jal     _libc_take_top
    add     t0, s0, s2
    bne     a0, t0, 7f
    set_size s0, s3, USED
    mv      s3, s0
    j       6f
7:  beqz    a0, 4f                      # the heap has gone on elsewhere
    sub     a1, s3, s2
    jal     _libc_release
4:  mv      a0, s1
    jal     _libc_allocate
    mv      s3, a0
    beqz    a0, 6f
    mv      a1, s0
    addi    a2, s2, -HEADER
    jal     _libc_copy
5:  mv      a0, s0
    mv      a1, s2
    jal     _libc_release
6:  mv      a0, s3
    leave   ra, s0, s1, s2, s3
    ret

# The size of the block a0, in a1. If that is no block in use, the program ends.
.section .text._libc_block_size
_libc_block_size:
    andi    t0, a0, 15
    bnez    t0, 1f
    lx      a1, SIZE(a0)
    addi    a1, a1, -USED
    andi    t0, a1, 15
    bnez    t0, 1f
    beqz    a1, 1f
    add     t1, a0, a1
    .if !MAPS_HEAP                      # mappings come in any order
    lla     t0, _libc_heap
    lx      t0, HEAP_TOP(t0)
    bgtu    t1, t0, 1f
    .endif
    lx      t0, BEFORE(t1)
    bne     t0, a1, 1f
    ret
1:  lla     a0, .Lbad_block
    li      a1, STDERR
    jal     _libc_write_string
    j       _libc_abort

.section .rodata._libc_bad_block
.Lbad_block:
    .ascii  "a block is freed that is not in use, or the heap was overwritten: "
    .asciz  "`rvkit run --check` finds the line\n"

# Returns a block with room for a0 bytes, or 0.
.section .text._libc_allocate
_libc_allocate:
    block_size a0, 7f
    lla     a7, _libc_heap
    lx      a6, HEAP_CLASSES(a7)
    bnez    a6, 1f
    j       _libc_take_top
1:  mv      a2, a0
    classify a3, a4, a2
    lx      a0, 0(a4)
    li      a5, MAX_TRIES
2:  beqz    a0, 3f                      # the size's own list
    lx      a1, SIZE(a0)
    bgeu    a1, a2, 5f
    lx      a0, NEXT(a0)
    addi    a5, a5, -1
    bnez    a5, 2b
3:  addi    a3, a3, 1                   # any block of a later list is large enough
    addi    a4, a4, W
    srl     t0, a6, a3
    beqz    t0, 6f
    andi    t0, t0, 1
    beqz    t0, 3b
    lx      a0, 0(a4)
    bnez    a0, 4f
    sll     t0, t0, a3
    xor     a6, a6, t0
    sx      a6, HEAP_CLASSES(a7)
    j       3b
4:  lx      a1, SIZE(a0)
5:  unlink  a0
    j       _libc_cut
6:  mv      a0, a2
    j       _libc_take_top
7:  li      a0, 0
    ret

# Makes a block in use of the first a2 of the a1 bytes at a0, and frees the rest. Keeps a0.
.section .text._libc_cut
_libc_cut:
    sub     a3, a1, a2
    sltiu   t0, a3, MIN_BLOCK
    beqz    t0, 1f
    set_size a0, a1, USED
    ret
1:  enter   0, ra, a0
    set_size a0, a2, USED
    mv      a0, t1
    mv      a1, a3
    jal     _libc_release
    leave   ra, a0
    ret

# Frees the block a0, of a1 bytes.
.section .text._libc_release
_libc_release:
    lla     a7, _libc_heap
    add     a2, a0, a1
    lx      t2, BEFORE(a0)
    sx      a1, SIZE(a0)                # so that freeing it again is noticed
    beqz    t2, 1f
    sub     a3, a0, t2
    lx      t0, SIZE(a3)
    bne     t0, t2, 1f
    unlink  a3
    mv      a0, a3
1:  lx      t0, HEAP_TOP(a7)
    bne     a2, t0, 2f
    set_top a0
    ret
2:  lx      t2, SIZE(a2)
    andi    t0, t2, USED
    bnez    t0, 3f
    unlink  a2
    add     a2, a2, t2
3:  sub     a1, a2, a0
    set_size a0, a1, 0
    classify a3, a4, a1
    lx      t0, 0(a4)
    sx      t0, NEXT(a0)
    sx      a4, PREVIOUS(a0)
    sx      a0, 0(a4)
    beqz    t0, 4f
    sx      a0, PREVIOUS(t0)
4:  lx      t0, HEAP_CLASSES(a7)
    li      t1, 1
    sll     t1, t1, a3
    or      t0, t0, t1
    sx      t0, HEAP_CLASSES(a7)
    ret

# Returns a block of the size a0 from the top of the heap a7, or 0.
.section .text._libc_take_top
_libc_take_top:
    mv      a3, a0
    lx      a0, HEAP_TOP(a7)
    lx      t0, HEAP_END(a7)
    sub     t0, t0, a0
    bltu    t0, a3, 1f
    set_size a0, a3, USED
    set_top t1
    ret
1:  enter   0, ra, s0, s1
    mv      s0, a3
    li      t0, GROWTH
    add     s1, a3, t0
    .if MAPS_HEAP
    srli    t0, a3, 2                   # no mapping grows, so leave room for a `realloc`
    add     s1, s1, t0
    .endif
    mv      a0, s1
    jal     _libc_get_memory
    beqz    a0, 3f
    add     a1, a0, s1
    jal     _libc_add_memory
    lla     a7, _libc_heap
    mv      a0, s0
    jal     _libc_take_top
3:  leave   ra, s0, s1
    ret

# Gives the heap the memory from a0 up to a1.
.section .text._libc_add_memory
_libc_add_memory:
    lla     a7, _libc_heap
    lx      a2, HEAP_TOP(a7)
    lx      a3, HEAP_END(a7)
    sx      a1, HEAP_END(a7)
    beq     a0, a3, 1f
    addi    a0, a0, HEADER + 15         # it does not adjoin the top, which is given up
    andi    a0, a0, -16
    sx      zero, BEFORE(a0)
    set_top a0
    sub     a1, a3, a2
    andi    a1, a1, -16
    sltiu   t0, a1, MIN_BLOCK
    bnez    t0, 1f
    set_size a2, a1, USED
    li      t0, USED
    sx      t0, SIZE(t1)
    mv      a0, a2
    j       _libc_release
1:  ret

# Returns a0 new bytes from the system, or 0. The program may be moving the break too.
.section .text._libc_get_memory
_libc_get_memory:
    .if MAPS_HEAP
    mv      a1, a0
    li      a0, 0
    li      a2, 3                       # PROT_READ | PROT_WRITE
    li      a3, 0x22                    # MAP_PRIVATE | MAP_ANONYMOUS
    li      a4, -1
    li      a5, 0
    li      a7, MMAP
    ecall
    li      t0, -4096
    bgtu    a0, t0, 1f
    .else
    mv      t1, a0
    li      a0, 0
    li      a7, BRK
    ecall
    mv      t0, a0
    add     t1, a0, t1
    bltu    t1, t0, 1f
    mv      a0, t1
    ecall
    bne     a0, t1, 1f
    mv      a0, t0
    .endif
    ret
1:  li      a0, 0
    ret
