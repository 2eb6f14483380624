# SysY's library. Floats are read and written as by `%a`.

.equ CLOCK_MONOTONIC, 1
.equ TIMER_START, 0                     # in microseconds
.equ TIMER_LINE, W
.equ TIMER_TOTAL, 2 * W

.section .text.getch
public getch
getch:
    j       _libc_read_byte

.section .text.putch
public putch
putch:
    li      a1, STDOUT
    j       _libc_write_byte

.section .text.putf
public putf
putf:
    j       _libc_print

.section .text.getint
public getint
getint:
    j       _libc_read_int

.section .text._libc_read_int
_libc_read_int:
    enter   0, ra, s0
    lla     s0, _libc_input
    jal     _libc_take_int
    leave   ra, s0
    ret

.section .text.putint
public putint
putint:
    j       _libc_write_int

.section .text._libc_write_int
_libc_write_int:
    enter   16, ra
    as_int  a0, a0
    mv      a3, a0
    bgez    a0, 1f
    neg     a0, a0
1:  addi    a1, sp, 16
    jal     _libc_spell_decimal
    bgez    a3, 2f
    addi    a0, a0, -1
    li      t0, '-'
    sb      t0, 0(a0)
2:  sub     a2, a1, a0
    mv      a1, a0
    li      a0, STDOUT
    jal     _libc_write
    leave   ra
    ret

.section .text.getfloat
public getfloat
getfloat:
    .if HARD_FLOAT
    enter   0, ra
    jal     _libc_read_float
    fmv.w.x fa0, a0
    leave   ra
    ret
    .else
    j       _libc_read_float
    .endif

# Returns the bits of a float from standard input, which are 0 if there is none.
.section .text._libc_read_float
_libc_read_float:
    enter   4, ra, s0
    lla     s0, _libc_input
    jal     _libc_skip_space
    sw      zero, 0(sp)
    mv      a0, sp
    li      a1, 4
    jal     _libc_scan_float
    lw      a0, 0(sp)
    leave   ra, s0
    ret

.section .text.putfloat
public putfloat
putfloat:
    .if HARD_FLOAT
    fmv.x.w a0, fa0
    .endif
    j       _libc_write_float

# Writes the float whose bits are in a0, by way of the double of the same value.
.section .text._libc_write_float
_libc_write_float:
    enter   8, ra
    li      t2, 1 << 23
    addi    t3, t2, -1
    srli    a1, a0, 23
    andi    a2, a1, 256                 # the sign
    andi    a1, a1, 255                 # the exponent
    and     a0, a0, t3                  # the fraction
    li      a3, 2047
    branch_if a1, 255, 3f
    bnez    a1, 2f
    li      a3, 0
    beqz    a0, 3f
    li      a1, 1                       # a subnormal float is a normal double
1:  slli    a0, a0, 1
    addi    a1, a1, -1
    bltu    a0, t2, 1b
    and     a0, a0, t3
2:  addi    a3, a1, 1023 - 127
3:  slli    t0, a0, 29
    sw      t0, 0(sp)
    srli    a0, a0, 3
    slli    a3, a3, 20
    slli    a2, a2, 23
    or      a0, a0, a3
    or      a0, a0, a2
    sw      a0, 4(sp)
    lla     a0, .Lhexadecimal_format
    mv      a1, sp
    mv      a2, sp
    li      a3, STDOUT
    jal     _libc_format
    leave   ra
    ret

.section .rodata._libc_hexadecimal_format
.Lhexadecimal_format:
    .asciz  "%a"

.section .text.getarray
public getarray
getarray:
    lla     a1, _libc_read_int
    j       _libc_read_array

.section .text.getfarray
public getfarray
getfarray:
    lla     a1, _libc_read_float
    j       _libc_read_array

# Reads a length, and so many words into the array a0, each with the routine a1. Returns the length.
.section .text._libc_read_array
_libc_read_array:
    enter   0, ra, s0, s1, s2, s3
    mv      s0, a0
    mv      s1, a1
    jal     _libc_read_int
    mv      s2, a0
    mv      s3, a0
    j       2f
1:  jalr    s1
    sw      a0, 0(s0)
    addi    s0, s0, 4
    addi    s3, s3, -1
2:  bgtz    s3, 1b
    mv      a0, s2
    leave   ra, s0, s1, s2, s3
    ret

.section .text.putarray
public putarray
putarray:
    lla     a2, _libc_write_int
    j       _libc_write_array

.section .text.putfarray
public putfarray
putfarray:
    lla     a2, _libc_write_float
    j       _libc_write_array

# Writes the length a0, a colon, and so many words of the array a1, each with the routine a2.
.section .text._libc_write_array
_libc_write_array:
    enter   0, ra, s0, s1, s2
    as_int  a0, a0
    mv      s0, a0
    mv      s1, a1
    mv      s2, a2
    jal     _libc_write_int
    li      a0, ':'
    li      a1, STDOUT
    jal     _libc_write_byte
    j       2f
1:  li      a0, ' '
    li      a1, STDOUT
    jal     _libc_write_byte
    lw      a0, 0(s1)
    jalr    s2
    addi    s1, s1, 4
    addi    s0, s0, -1
2:  bgtz    s0, 1b
    leave   ra, s0, s1, s2
    li      a0, '\n'
    li      a1, STDOUT
    j       _libc_write_byte

.section .text.starttime
public starttime
starttime:
    li      a0, 0
    j       _libc_start_timer

.section .text._sysy_starttime
public _sysy_starttime
_sysy_starttime:
    j       _libc_start_timer

.section .text.stoptime
public stoptime
stoptime:
    li      a0, 0
    j       _libc_stop_timer

.section .text._sysy_stoptime
public _sysy_stoptime
_sysy_stoptime:
    j       _libc_stop_timer

.section .bss._libc_timer
.balign W
_libc_timer:
    .zero   3 * W

# Starts the timer at the source line a0.
.section .text._libc_start_timer
_libc_start_timer:
    enter   0, ra, s0
    lla     s0, _libc_timer
    sx      a0, TIMER_LINE(s0)
    jal     _libc_microseconds
    sx      a0, TIMER_START(s0)
    leave   ra, s0
    ret

# Stops it at the line a0, and says on standard error what it measured. So does a destructor, for
# all of its runs together.
.section .text._libc_stop_timer
_libc_stop_timer:
    enter   0, ra, s0, s1, s2
    mv      s1, a0
    jal     _libc_microseconds
    lla     s0, _libc_timer
    lx      t0, TIMER_START(s0)
    lx      t1, TIMER_TOTAL(s0)
    sub     s2, a0, t0
    add     t1, t1, s2
    sx      t1, TIMER_TOTAL(s0)
    li      a0, STDERR
    lla     a1, .Ltimer_format
    lx      a2, TIMER_LINE(s0)
    mv      a3, s1
    jal     _libc_print_to
    mv      a0, s2
    leave   ra, s0, s1, s2
    j       _libc_report_time
    .pushsection .fini_array, "aw"
    .balign W
    .xword  _libc_report_total
    .popsection

.section .text._libc_report_total
_libc_report_total:
    enter   0, ra
    lla     a0, .Ltotal
    li      a1, STDERR
    jal     _libc_write_string
    lla     t0, _libc_timer
    lx      a0, TIMER_TOTAL(t0)
    leave   ra
    j       _libc_report_time

# Writes a0 microseconds on standard error.
.section .text._libc_report_time
_libc_report_time:
    li      t0, 1000000
    li      t1, 60
    remu    a5, a0, t0
    divu    a0, a0, t0
    remu    a4, a0, t1
    divu    a0, a0, t1
    remu    a3, a0, t1
    divu    a2, a0, t1
    lla     a1, .Ltime_format
    li      a0, STDERR
    j       _libc_print_to

.section .rodata._libc_timer_formats
.Ltimer_format:
    .asciz  "Timer@%04d-%04d: "
.Ltotal:
    .asciz  "TOTAL: "
.Ltime_format:
    .asciz  "%dH-%dM-%dS-%dus\n"

# The time in microseconds, as far as a register holds it. Bare metal has no clock.
.section .text._libc_microseconds
_libc_microseconds:
    .if BARE
    li      a0, 0
    .else
    addi    sp, sp, -16
    li      a0, CLOCK_MONOTONIC
    mv      a1, sp
    li      a7, CLOCK_GETTIME
    ecall
    lx      a0, 0(sp)
    lx      a1, 8(sp)
    addi    sp, sp, 16
    li      t0, 1000
    divu    a1, a1, t0
    mul     a0, a0, t0
    mul     a0, a0, t0
    add     a0, a0, a1
    .endif
    ret
