# What is particular to Edinburgh's dialect: input() and the run-time errors.

# _input() -> str: the next line, without its newline.
.section .text._input
.globl _input
.type _input, @function
_input:
    li      a6, 0
    j       _read_line
.size _input, . - _input

.section .text._error_len_none
.globl _error_len_none
.globl _error_iterate_none
.type _error_len_none, @function
_error_len_none:
_error_iterate_none:
    la      a1, .Lerror_len_none
    li      a2, 49
    li      a3, 1
    j       _abort
.size _error_len_none, . - _error_len_none

.section .srodata._error_len_none, "a"
.Lerror_len_none:
    .ascii  "TypeError: object of type 'NoneType' has no len()"

.section .text._list_index_none
.globl _list_index_none
.type _list_index_none, @function
_list_index_none:
    la      a1, .Llist_index_none
    li      a2, 49
    li      a3, 1
    j       _abort
.size _list_index_none, . - _list_index_none

.section .srodata._list_index_none, "a"
.Llist_index_none:
    .ascii  "TypeError: 'NoneType' object is not subscriptable"

.section .text._list_index_oob
.globl _list_index_oob
.type _list_index_oob, @function
_list_index_oob:
    la      a1, .Llist_index_oob
    li      a2, 35
    li      a3, 1
    j       _abort
.size _list_index_oob, . - _list_index_oob

.section .srodata._list_index_oob, "a"
.Llist_index_oob:
    .ascii  "IndexError: list index out of range"

.section .text._error_div_zero
.globl _error_div_zero
.type _error_div_zero, @function
_error_div_zero:
    la      a1, .Lerror_div_zero
    li      a2, 27
    li      a3, 1
    j       _abort
.size _error_div_zero, . - _error_div_zero

.section .srodata._error_div_zero, "a"
.Lerror_div_zero:
    .ascii  "DivByZero: Division by zero"

.section .text._error_none
.globl _error_none
.type _error_none, @function
_error_none:
    la      a1, .Lerror_none
    li      a2, 28
    li      a3, 1
    j       _abort
.size _error_none, . - _error_none

.section .srodata._error_none, "a"
.Lerror_none:
    .ascii  "TypeError: operation on None"

.section .text._error_argument
.globl _error_argument
.type _error_argument, @function
_error_argument:
    la      a1, .Lerror_argument
    li      a2, 27
    li      a3, 1
    j       _abort
.size _error_argument, . - _error_argument

.section .srodata._error_argument, "a"
.Lerror_argument:
    .ascii  "TypeError: invalid argument"

.section .text._error_memory
.globl _error_memory
.type _error_memory, @function
_error_memory:
    la      a1, .Lerror_memory
    li      a2, 26
    li      a3, 1
    j       _abort
.size _error_memory, . - _error_memory

.section .srodata._error_memory, "a"
.Lerror_memory:
    .ascii  "MemoryError: out of memory"
