# In the manner of a ChocoPy compiler for Venus164: echoes each line with its length, then exits.
  .equiv @sbrk, 9
  .equiv @print_string, 4
  .equiv @print_int, 1
  .equiv @print_char, 11
  .equiv @exit2, 17
  .equiv @read_string, 8
  .equiv @fill_line_buffer, 18
  .equiv @.__len__, 12
  .equiv @.__str__, 16

.data
.globl $str$prototype
$str$prototype:
  .word 3
  .word 5
  .word $str$dispatchTable
  .word 0
  .word 0
  .align 2
$str$dispatchTable:
  .word $object.__init__

.text
.globl main
main:
  lui a0, 1
  mv a1, a0
  li a0, @sbrk
  ecall
  mv s1, a0
  addi sp, sp, -@..main.size
  sw ra, @..main.size-4(sp)
  addi fp, sp, @..main.size
label_1:
  li a0, @fill_line_buffer
  ecall
  bltz a0, label_2
  sw a0, @.__len__(s1)
  mv a2, a0
  addi a1, s1, @.__str__
  li a0, @read_string
  ecall
  lw a1, @.__len__(s1)
  add t0, s1, a1
  addi t0, t0, 1
  sb zero, @.__str__-1(t0)
  li a0, @print_int
  ecall
  li a1, 32
  li a0, @print_char
  ecall
  addi a1, s1, @.__str__
  li a0, @print_string
  ecall
  li a1, 10
  li a0, @print_char
  ecall
  j label_1
label_2:
  la t0, $str$prototype
  lw t0, 8(t0)
  lw t0, 0(t0)
  jalr t0
  li a0, @exit2
  ecall
  .equiv @..main.size, 16

.globl $object.__init__
$object.__init__:
  li a1, @..main.size
  jr ra
