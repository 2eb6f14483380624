# <string.h>. Strings are read a byte at a time, so that nothing past their ends is touched.

.section .text.memcpy
public memcpy
memcpy:
    j       _libc_copy

.section .text.memmove
public memmove
memmove:
    sub     t0, a0, a1
    bltu    t0, a2, 1f
    j       _libc_copy
1:  add     t0, a0, a2                  # the target starts inside the source, so go backwards
    add     a1, a1, a2
    or      t1, t0, a1
    or      t1, t1, a0
    andi    t1, t1, 3
    bnez    t1, 3f
2:  lw      t1, -4(a1)
    addi    a1, a1, -4
    addi    t0, t0, -4
    sw      t1, 0(t0)
    bne     t0, a0, 2b
    ret
3:  lbu     t1, -1(a1)
    addi    a1, a1, -1
    addi    t0, t0, -1
    sb      t1, 0(t0)
    bne     t0, a0, 3b
    ret

# Copies a2 bytes from a1 to a0, first to last, and keeps a0.
.section .text._libc_copy
_libc_copy:
    mv      t0, a0
    add     a3, a0, a2
    xor     t1, a0, a1
    andi    t1, t1, W - 1
    bnez    t1, 6f
    j       2f
1:  beq     t0, a3, 7f                  # bytes, up to a boundary
    lbu     t1, 0(a1)
    sb      t1, 0(t0)
    addi    a1, a1, 1
    addi    t0, t0, 1
2:  andi    t1, t0, W - 1
    bnez    t1, 1b
    sub     a2, a3, t0
    andi    a4, a2, -4 * W
    beqz    a4, 4f
    add     a4, t0, a4
3:  .irp    n, 0, 1, 2, 3               # four words at a time
    lx      t1, \n*W(a1)
    sx      t1, \n*W(t0)
    .endr
    addi    a1, a1, 4 * W
    addi    t0, t0, 4 * W
    bne     t0, a4, 3b
4:  andi    a4, a3, -W
    beq     t0, a4, 6f
5:  lx      t1, 0(a1)                   # single words
    sx      t1, 0(t0)
    addi    a1, a1, W
    addi    t0, t0, W
    bne     t0, a4, 5b
6:  beq     t0, a3, 7f                  # the last bytes
    lbu     t1, 0(a1)
    sb      t1, 0(t0)
    addi    a1, a1, 1
    addi    t0, t0, 1
    j       6b
7:  ret

.section .text.memset
public memset
memset:
    j       _libc_set

# Sets a2 bytes at a0 to a1, and keeps a0.
.section .text._libc_set
_libc_set:
    mv      t0, a0
    add     a3, a0, a2
    sltiu   t1, a2, 2 * W
    bnez    t1, 6f
    andi    a1, a1, 255
    li      t1, 0x0101010101010101 >> (64 - XLEN)
    mul     a1, a1, t1
    j       2f
1:  sb      a1, 0(t0)                   # bytes, up to a boundary
    addi    t0, t0, 1
2:  andi    t1, t0, W - 1
    bnez    t1, 1b
    sub     a2, a3, t0
    andi    a4, a2, -8 * W
    beqz    a4, 4f
    add     a4, t0, a4
3:  .irp    n, 0, 1, 2, 3, 4, 5, 6, 7   # eight words at a time
    sx      a1, \n*W(t0)
    .endr
    addi    t0, t0, 8 * W
    bne     t0, a4, 3b
4:  andi    a4, a3, -W
    beq     t0, a4, 6f
5:  sx      a1, 0(t0)                   # single words
    addi    t0, t0, W
    bne     t0, a4, 5b
6:  beq     t0, a3, 7f                  # the last bytes
    sb      a1, 0(t0)
    addi    t0, t0, 1
    j       6b
7:  ret

.section .text.memcmp
public memcmp
memcmp:
    add     a2, a0, a2
1:  beq     a0, a2, 2f
    lbu     t0, 0(a0)
    lbu     t1, 0(a1)
    addi    a0, a0, 1
    addi    a1, a1, 1
    beq     t0, t1, 1b
    sub     a0, t0, t1
    ret
2:  li      a0, 0
    ret

.section .text.strlen
public strlen
strlen:
    j       _libc_length

# The length of the string at a0. It changes only a0, t0 and t1.
.section .text._libc_length
_libc_length:
    addi    t0, a0, 1
1:  lbu     t1, 0(a0)
    addi    a0, a0, 1
    bnez    t1, 1b
    sub     a0, a0, t0
    ret

.section .text.strcpy
public strcpy
strcpy:
    mv      a2, a0
    j       _libc_copy_string

.section .text.strcat
public strcat
strcat:
    addi    a2, a0, -1
1:  addi    a2, a2, 1
    lbu     t0, 0(a2)
    bnez    t0, 1b
    j       _libc_copy_string

# Copies the string at a1 to a2, and keeps a0.
.section .text._libc_copy_string
_libc_copy_string:
1:  lbu     t0, 0(a1)
    sb      t0, 0(a2)
    addi    a1, a1, 1
    addi    a2, a2, 1
    bnez    t0, 1b
    ret

.section .text.strncpy
public strncpy
strncpy:
    mv      t0, a0
    add     a2, a0, a2
1:  beq     t0, a2, 2f
    lbu     t1, 0(a1)
    sb      t1, 0(t0)
    snez    t1, t1                      # stay on the NUL, which fills the rest
    add     a1, a1, t1
    addi    t0, t0, 1
    j       1b
2:  ret

.section .text.strcmp
public strcmp
strcmp:
1:  lbu     t0, 0(a0)
    lbu     t1, 0(a1)
    addi    a0, a0, 1
    addi    a1, a1, 1
    bne     t0, t1, 2f
    bnez    t0, 1b
2:  sub     a0, t0, t1
    ret

.section .text.strncmp
public strncmp
strncmp:
1:  beqz    a2, 3f
    lbu     t0, 0(a0)
    lbu     t1, 0(a1)
    addi    a0, a0, 1
    addi    a1, a1, 1
    addi    a2, a2, -1
    bne     t0, t1, 2f
    bnez    t0, 1b
2:  sub     a0, t0, t1
    ret
3:  li      a0, 0
    ret

.section .text.strchr
public strchr
strchr:
    andi    a1, a1, 255
1:  lbu     t0, 0(a0)
    beq     t0, a1, 2f
    addi    a0, a0, 1
    bnez    t0, 1b
    li      a0, 0
2:  ret
