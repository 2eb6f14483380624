# Smpl's built-ins and run-time errors. Their texts and statuses are the DLX emulator's.

.equ SYS_READ, 63
.equ SYS_WRITE, 64
.equ SYS_EXIT, 93
.equ INPUT_BYTES, 1024

# OutputNum: writes a0 in decimal, then two spaces.
.section .text._smpl_output
.globl _smpl_output
.type _smpl_output, @function
_smpl_output:
    .cfi_startproc
    addi    sp, sp, -16
    .cfi_def_cfa_offset 16
    li      t0, 0x2020              # two spaces
    sh      t0, 14(sp)
    addi    a1, sp, 14              # the text grows downward from the spaces
    srai    t2, a0, 31
    xor     a0, a0, t2
    sub     a0, a0, t2              # the magnitude, unsigned
    li      t1, 10
1:  remu    t0, a0, t1
    divu    a0, a0, t1
    addi    t0, t0, '0'
    addi    a1, a1, -1
    sb      t0, 0(a1)
    bnez    a0, 1b
    li      t0, '-'                 # kept only if the number is negative
    sb      t0, -1(a1)
    add     a1, a1, t2
    addi    a2, sp, 16
    sub     a2, a2, a1
    li      a0, 1
    li      a7, SYS_WRITE
    ecall
    addi    sp, sp, 16
    .cfi_def_cfa_offset 0
    ret
    .cfi_endproc
.size _smpl_output, . - _smpl_output

# OutputNewLine.
.section .text._smpl_new_line
.globl _smpl_new_line
.type _smpl_new_line, @function
_smpl_new_line:
    li      a0, 1
    la      a1, .Lline_end
    li      a2, 1
    li      a7, SYS_WRITE
    ecall
    ret
.size _smpl_new_line, . - _smpl_new_line

.section .rodata._smpl_line_end
.Lline_end:
    .ascii "\n"

# InputNum: skips white space, and returns in a0 the signed decimal that reaches to the next.
.section .text._smpl_input
.globl _smpl_input
.type _smpl_input, @function
_smpl_input:
    li      t2, 0                   # the magnitude
    li      t3, 0                   # 1 after a minus sign
    li      t4, 0                   # 0 before the number, 1 after its sign, 2 after a digit
    la      t5, .Linput
.Lnext_byte:
    lw      t0, 0(t5)
    lw      t1, 4(t5)
    bltu    t0, t1, 1f
    li      a0, 0
    addi    a1, t5, 8
    li      a2, INPUT_BYTES
    li      a7, SYS_READ
    ecall
    blez    a0, .Lnumber_ends
    li      t0, 0
    sw      a0, 4(t5)
1:  addi    t1, t0, 1
    sw      t1, 0(t5)
    add     t0, t0, t5
    lbu     t0, 8(t0)
    addi    t1, t0, -'0'
    li      t6, 10
    bgeu    t1, t6, .Lnot_a_digit
    li      t0, 0x80000000 / 10
    bgtu    t2, t0, .Lbad_input
    mul     t2, t2, t6
    add     t2, t2, t1
    li      t4, 2
    j       .Lnext_byte
.Lnot_a_digit:
    li      t6, ' '
    bleu    t0, t6, .Lwhite_space
    bnez    t4, .Lbad_input
    li      t4, 1
    li      t6, '+'
    beq     t0, t6, .Lnext_byte
    li      t3, 1
    li      t6, '-'
    beq     t0, t6, .Lnext_byte
    j       .Lbad_input
.Lwhite_space:
    beqz    t4, .Lnext_byte
.Lnumber_ends:
    li      t6, 2
    bne     t4, t6, .Lbad_input
    li      t6, 0x7fffffff
    add     t6, t6, t3
    bgtu    t2, t6, .Lbad_input
    mv      a0, t2
    beqz    t3, 2f
    neg     a0, t2
2:  ret
.Lbad_input:
    tail    _smpl_bad_input
.size _smpl_input, . - _smpl_input

# The index of the next byte, the number of bytes, and the bytes.
.section .bss._smpl_input_buffer
.balign 4
.Linput:
    .zero 8 + INPUT_BYTES

.section .text._smpl_bad_input
.globl _smpl_bad_input
.type _smpl_bad_input, @function
_smpl_bad_input:
    li      a0, 1
    la      a1, .Lbad_input_text
    tail    _smpl_fail
.size _smpl_bad_input, . - _smpl_bad_input

.section .rodata._smpl_bad_input_text
.Lbad_input_text:
    .asciz "Expected a 32-bit integer in the input\n"

.section .text._smpl_division_by_zero
.globl _smpl_division_by_zero
.type _smpl_division_by_zero, @function
_smpl_division_by_zero:
    li      a0, 2
    la      a1, .Ldivision_text
    tail    _smpl_fail
.size _smpl_division_by_zero, . - _smpl_division_by_zero

.section .rodata._smpl_division_text
.Ldivision_text:
    .asciz "Division by zero\n"

.section .text._smpl_out_of_bounds
.globl _smpl_out_of_bounds
.type _smpl_out_of_bounds, @function
_smpl_out_of_bounds:
    li      a0, 3
    la      a1, .Lbounds_text
    tail    _smpl_fail
.size _smpl_out_of_bounds, . - _smpl_out_of_bounds

.section .rodata._smpl_bounds_text
.Lbounds_text:
    .asciz "Index out of bounds\n"

# Writes the string at a1 to standard error, and exits with the status in a0.
.section .text._smpl_fail
.globl _smpl_fail
.type _smpl_fail, @function
_smpl_fail:
    mv      t1, a0
    mv      a2, a1
1:  addi    a2, a2, 1
    lbu     t0, 0(a2)
    bnez    t0, 1b
    sub     a2, a2, a1
    li      a0, 2
    li      a7, SYS_WRITE
    ecall
    mv      a0, t1
    li      a7, SYS_EXIT
    ecall
.size _smpl_fail, . - _smpl_fail
