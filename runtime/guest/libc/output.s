# Unformatted output, and the end of a program.
#
# Every routine of the library has written all its output by the time that it returns. So none is
# lost at an exit or a fault, and all keeps its order with the program's own system calls. rvkit's
# console does the buffering between calls.

.equ ABORTED, 128 + 6

# A stream is a pointer to its descriptor.
.macro stream descriptor
    .xword  .+W
    .word   \descriptor
.endm

.section .rodata.stdin
.globl stdin
.balign W
stdin:
    stream  STDIN

.section .rodata.stdout
.globl stdout
.balign W
stdout:
    stream  STDOUT

.section .rodata.stderr
.globl stderr
.balign W
stderr:
    stream  STDERR

# Writes the string at a0 to the descriptor a1. Returns 0 or EOF.
.section .text._libc_write_string
_libc_write_string:
    enter   0, ra
    mv      a3, a1
    mv      a1, a0
    jal     _libc_length
    mv      a2, a0
    mv      a0, a3
    leave   ra
    j       _libc_write

.section .text.putchar
public putchar
putchar:
    li      a1, STDOUT
    j       _libc_write_byte

.section .text.fputc
public fputc
fputc:
    lw      a1, 0(a1)
    j       _libc_write_byte

.section .text.putc
public putc
putc:
    lw      a1, 0(a1)
    j       _libc_write_byte

.section .text.puts
public puts
puts:
    enter   0, ra
    li      a1, STDOUT
    jal     _libc_write_string
    leave   ra
    li      a0, '\n'
    li      a1, STDOUT
    j       _libc_write_byte

.section .text.fputs
public fputs
fputs:
    lw      a1, 0(a1)
    j       _libc_write_string

.section .text.fwrite
public fwrite
fwrite:
    enter   0, ra, s0
    mv      s0, a2
    mul     a2, a1, a2
    beqz    a2, 1f
    mv      a1, a0
    lw      a0, 0(a3)
    jal     _libc_write
    beqz    a0, 2f
1:  li      s0, 0
2:  mv      a0, s0
    leave   ra, s0
    ret

.section .text.fflush
public fflush
fflush:
    li      a0, 0
    ret

# Runs the destructors, last to first, as a return from `main` does.
.section .text.exit
public exit
exit:
    mv      s2, a0
    lla     s0, __fini_array_end
    lla     s1, __fini_array_start
1:  beq     s0, s1, 2f
    addi    s0, s0, -W
    lx      t1, 0(s0)
    jalr    t1
    j       1b
2:  mv      a0, s2
    li      a7, EXIT_GROUP
    ecall

.section .text.abort
public abort
abort:
    j       _libc_abort

.section .text._libc_abort
_libc_abort:
    li      a0, ABORTED
    li      a7, EXIT_GROUP
    ecall
