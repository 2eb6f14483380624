# GNU syntax and Linux system calls: write, then exit.

        .section .rodata
greeting:
        .ascii  "Hello, RISC-V!\n"
        .equ    LENGTH, . - greeting

        .text
        .globl  _start
_start:
        li      a0, 1           # standard output
        la      a1, greeting
        li      a2, LENGTH
        li      a7, 64          # write
        ecall

        li      a0, 0
        li      a7, 93          # exit
        ecall
