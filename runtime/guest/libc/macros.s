# What all of the small C library shares. width.s and the settings in libc.rs come before it.
#
# A routine of C's never calls another by its public name, as a program may have its own of that
# name. What they share is named `_libc_`. Those helpers keep the calling convention too, since
# `--check` watches them, but for taking some arguments in `s` registers where they say so.
# A macro names no label of its own accord: a section is linked only if another's text mentions it.

.equ STDIN, 0
.equ STDOUT, 1
.equ STDERR, 2
.equ EOF, -1
.equ LOWER_CASE, 0x20                   # the bit that makes a letter small

# Linux's system calls.
.equ READ, 63
.equ WRITE, 64
.equ EXIT_GROUP, 94
.equ BRK, 214
.equ MMAP, 222
.if XLEN == 64
.equ CLOCK_GETTIME, 113
.else
.equ CLOCK_GETTIME, 403
.endif

.macro public name
    .globl  \name
    .type   \name, @function
.endm

.macro each_saved operation, registers:vararg
    .set    SLOT, FRAME
    .irp    register, \registers
    .set    SLOT, SLOT-W
    \operation \register, SLOT(sp)
    .endr
.endm

# Makes a frame with `locals` bytes at sp, and saves `registers` above them.
.macro enter locals, registers:vararg
    .set    FRAME, \locals
    .irp    register, \registers
    .set    FRAME, FRAME+W
    .endr
    .set    FRAME, (FRAME+15)&-16
    addi    sp, sp, -FRAME
    each_saved sx, \registers
.endm

# Undoes the last `enter`.
.macro leave registers:vararg
    each_saved lx, \registers
    addi    sp, sp, FRAME
.endm

# Makes a frame in which a0 to a7 lie just below the arguments on the stack, from ARGUMENTS(sp).
.equ ARGUMENTS, 16
.macro enter_variadic
    enter   ARGUMENTS, a7, a6, a5, a4, a3, a2, a1, a0
    sx      ra, 0(sp)
.endm

.macro return_variadic
    lx      ra, 0(sp)
    addi    sp, sp, FRAME
    ret
.endm

.macro branch_if register, value, target
    li      t0, \value
    beq     \register, t0, \target
.endm

.macro branch_unless register, value, target
    li      t0, \value
    bne     \register, t0, \target
.endm

# Raises a signed `register` to `bound`, or lowers it to that.
.macro at_least register, bound
    bge     \register, \bound, .+8
    mv      \register, \bound
.endm

.macro at_most register, bound
    ble     \register, \bound, .+8
    mv      \register, \bound
.endm

# Negates the number whose halves are in two registers.
.macro negate_pair high, low
    snez    t0, \low
    neg     \low, \low
    neg     \high, \high
    sub     \high, \high, t0
.endm

# A sink takes what `printf` writes, and is always in s0.
.equ SINK_CURSOR, 0
.equ SINK_LIMIT, W
.equ SINK_COUNT, 2 * W                  # the bytes taken so far, less the cursor
.equ SINK_TARGET, 3 * W                 # a descriptor, TO_STRING or TO_NOWHERE
.equ SINK_ERROR, 4 * W                  # 0, or -1 once anything has failed
.equ SINK_TRAILING, 5 * W               # the spaces that must follow this field
.equ SINK_FILL, 6 * W                   # the byte that is being repeated
.equ SINK_BUFFER, 7 * W + 32            # the 32 bytes before it are for spelling numbers
.equ SINK_BYTES, SINK_BUFFER + 256
.equ TO_STRING, -1
.equ TO_NOWHERE, -2

# The flags of a conversion of `printf`.
.equ LEFT, 1
.equ PLUS, 2
.equ SPACE, 4
.equ ALTERNATE, 8
.equ ZEROS, 16

# A length modifier is the size of its type, with LONG if it is a single `l`.
.equ SIZE_MASK, 31
.equ LONG, 32

# A source gives what `scanf` reads, and is always in s0.
.equ SOURCE_CURSOR, 0
.equ SOURCE_END, W
.equ SOURCE_IS_LAST, 2 * W              # whether nothing follows the end
.equ SOURCE_COUNT, 3 * W                # the bytes taken so far, less the cursor
.equ SOURCE_ROOM, 4 * W                 # the bytes left of this field, or -1
.equ SOURCE_BYTES, 5 * W

# A `long double` has at most 11,564 significant decimal digits. Those that are read lie from the
# middle of the digits' buffer, and scaling adds as many again before them.
.equ MAX_DIGITS, 12288
