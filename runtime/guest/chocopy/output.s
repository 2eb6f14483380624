# print, and the routines that end a program after a run-time error.
#
# Nothing is buffered, so no output is lost at a fault or late for a prompt.

# _print_int(a0: int) writes the digits backwards into the bytes before .Lnewline.
.section .text._print_int
.globl _print_int
.type _print_int, @function
_print_int:
    la      a1, .Lnewline
    li      a7, 10
    mv      t0, a0
    bgez    a0, 1f
    neg     a0, a0
1:  remu    a2, a0, a7
    divu    a0, a0, a7
    addi    a2, a2, '0'
    addi    a1, a1, -1
    sb      a2, 0(a1)
    bnez    a0, 1b
    bgez    t0, 2f
    li      a2, '-'
    addi    a1, a1, -1
    sb      a2, 0(a1)
2:  la      a2, .Lnewline + 1
    sub     a2, a2, a1
    li      a0, 1
    li      a7, 64                      # write
    ecall
    ret
.size _print_int, . - _print_int

.section .sdata._print_buffer, "aw"
    .zero   11                          # room for -2147483648
.Lnewline:
    .ascii  "\n"

# _print_bool(a0: bool)
.section .text._print_bool
.globl _print_bool
.type _print_bool, @function
_print_bool:
    li      a2, 6
    sub     a2, a2, a0                  # the length, with the newline
    slli    a0, a0, 3
    la      a1, .Lbool_names
    add     a1, a1, a0
    li      a0, 1
    li      a7, 64                      # write
    ecall
    ret
.size _print_bool, . - _print_bool

.section .srodata._bool_names, "a"
.Lbool_names:
    .ascii  "False\n  True\n"

# _print_str(a0: str)
.section .text._print_str
.globl _print_str
.type _print_str, @function
_print_str:
    lw      a2, 4(a0)
    addi    a1, a0, 8
    li      a0, 1
    li      a7, 64                      # write
    ecall
    li      a0, 1
    la      a1, .Lnewline
    li      a2, 1
    ecall
    ret
.size _print_str, . - _print_str

# _error_print(a0: descriptor or 0) and _error_len(a0: descriptor) refuse an argument. They print the
# same, but rvkit's report tells them apart by their addresses, and names the type.
.section .text._error_print
.globl _error_print
.type _error_print, @function
_error_print:
    j       _error_argument
.size _error_print, . - _error_print

.section .text._error_len
.globl _error_len
.type _error_len, @function
_error_len:
    j       _error_argument
.size _error_len, . - _error_len

# _abort(a1: text, a2: its length, a3: exit status)
.section .text._abort
.globl _abort
.type _abort, @function
_abort:
    li      a0, 1
    li      a7, 64                      # write
    ecall
    mv      a0, a3
    li      a7, 93                      # exit
    ecall
.size _abort, . - _abort
