# Putting bytes and padded fields into the sink s0. For a stream, they gather in its buffer.

# Writes out the buffer of a sink that is a stream.
.section .text._libc_flush
_libc_flush:
    lx      a0, SINK_TARGET(s0)
    bltz    a0, 1f
    j       _libc_restart
1:  ret

# Disposes of what the sink holds, and starts its buffer afresh. A string ends here: the rest of its
# text is only counted.
.section .text._libc_restart
_libc_restart:
    lx      t0, SINK_CURSOR(s0)
    lx      t1, SINK_COUNT(s0)
    addi    a1, s0, SINK_BUFFER
    sub     a2, t0, a1
    add     t1, t1, a2
    sx      t1, SINK_COUNT(s0)
    sx      a1, SINK_CURSOR(s0)
    lx      a0, SINK_TARGET(s0)
    bltz    a0, 1f
    enter   0, ra
    jal     _libc_write
    lx      t0, SINK_ERROR(s0)
    or      t0, t0, a0
    sx      t0, SINK_ERROR(s0)
    leave   ra
    ret
1:  li      t1, TO_NOWHERE
    beq     a0, t1, 2f
    sb      zero, 0(t0)
    sx      t1, SINK_TARGET(s0)
    addi    t0, s0, SINK_BYTES
    sx      t0, SINK_LIMIT(s0)
2:  ret

# Puts the byte a0, a1 times.
.section .text._libc_fill
_libc_fill:
    bgtz    a1, 1f
    ret
1:  sb      a0, SINK_FILL(s0)
    addi    a0, s0, SINK_FILL
    li      a2, 0
    j       _libc_put

# Puts a1 bytes from a0, where they lie a2 apart. A negative count is none.
.section .text._libc_put
_libc_put:
    blez    a1, 2f
    lx      t0, SINK_CURSOR(s0)
    lx      t1, SINK_LIMIT(s0)
1:  beq     t0, t1, 3f
    lbu     t2, 0(a0)
    sb      t2, 0(t0)
    add     a0, a0, a2
    addi    t0, t0, 1
    addi    a1, a1, -1
    bnez    a1, 1b
    sx      t0, SINK_CURSOR(s0)
2:  ret
3:  sx      t0, SINK_CURSOR(s0)
    enter   0, ra, a0, a1, a2
    jal     _libc_restart
    leave   ra, a0, a1, a2
    j       _libc_put

# The sign to show under the flags s1, or 0 for none. a0 says whether the number is negative.
.section .text._libc_sign
_libc_sign:
    mv      t0, a0
    li      a0, '-'
    bnez    t0, 1f
    li      a0, '+'
    andi    t0, s1, PLUS
    bnez    t0, 1f
    li      a0, ' '
    andi    t0, s1, SPACE
    bnez    t0, 1f
    li      a0, 0
1:  ret

# Puts what comes before the a0 bytes of a field's body, under the flags s1 and the width s2: the
# padding, the sign a1, and `0` with the letter a2. Either of those may be 0, for none.
.section .text._libc_open_field
_libc_open_field:
    or      t0, a1, a2
    or      t0, t0, s2
    bnez    t0, 1f
    ret
1:  enter   0, ra, s3, s4, s5, s6
    mv      s3, a1
    mv      s4, a2
    snez    t0, a1
    snez    t1, a2
    slli    t1, t1, 1
    add     t0, t0, t1
    sub     s5, s2, a0
    sub     s5, s5, t0                  # the padding
    li      s6, 0                       # as much of it as is zeros
    andi    t0, s1, LEFT
    beqz    t0, 2f
    sx      s5, SINK_TRAILING(s0)
    j       4f
2:  andi    t0, s1, ZEROS
    beqz    t0, 3f
    mv      s6, s5
    j       4f
3:  li      a0, ' '
    mv      a1, s5
    jal     _libc_fill
4:  mv      a0, s3
    snez    a1, s3
    jal     _libc_fill
    li      a0, '0'
    snez    a1, s4
    jal     _libc_fill
    mv      a0, s4
    snez    a1, s4
    jal     _libc_fill
    li      a0, '0'
    mv      a1, s6
    leave   ra, s3, s4, s5, s6
    j       _libc_fill
