# What is particular to Berkeley's dialect: input() and the run-time errors.

# _input() -> str: the next line, with a newline.
.section .text._input
.globl _input
.type _input, @function
_input:
    li      a6, 1
    j       _read_line
.size _input, . - _input

.section .text._error_len_none
.globl _error_len_none
.type _error_len_none, @function
_error_len_none:
    j       _error_argument
.size _error_len_none, . - _error_len_none

.section .text._error_argument
.globl _error_argument
.type _error_argument, @function
_error_argument:
    la      a1, .Lerror_argument
    li      a2, 17
    li      a3, 1
    j       _abort
.size _error_argument, . - _error_argument

.section .srodata._error_argument, "a"
.Lerror_argument:
    .ascii  "Invalid argument\n"

.section .text._error_div_zero
.globl _error_div_zero
.type _error_div_zero, @function
_error_div_zero:
    la      a1, .Lerror_div_zero
    li      a2, 17
    li      a3, 2
    j       _abort
.size _error_div_zero, . - _error_div_zero

.section .srodata._error_div_zero, "a"
.Lerror_div_zero:
    .ascii  "Division by zero\n"

.section .text._list_index_oob
.globl _list_index_oob
.type _list_index_oob, @function
_list_index_oob:
    la      a1, .Llist_index_oob
    li      a2, 20
    li      a3, 3
    j       _abort
.size _list_index_oob, . - _list_index_oob

.section .srodata._list_index_oob, "a"
.Llist_index_oob:
    .ascii  "Index out of bounds\n"

.section .text._error_none
.globl _error_none
.globl _error_iterate_none
.globl _list_index_none
.type _error_none, @function
_error_none:
_error_iterate_none:
_list_index_none:
    la      a1, .Lerror_none
    li      a2, 18
    li      a3, 4
    j       _abort
.size _error_none, . - _error_none

.section .srodata._error_none, "a"
.Lerror_none:
    .ascii  "Operation on None\n"

.section .text._error_memory
.globl _error_memory
.type _error_memory, @function
_error_memory:
    la      a1, .Lerror_memory
    li      a2, 14
    li      a3, 5
    j       _abort
.size _error_memory, . - _error_memory

.section .srodata._error_memory, "a"
.Lerror_memory:
    .ascii  "Out of memory\n"
