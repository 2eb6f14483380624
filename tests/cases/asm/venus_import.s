# Venus links an imported file once, after this one, and returns from a global `main`.
.import venus_import.inc
.import "venus_import.inc"
.globl main

.text
local:  li a0 7
        ret
main:   mv s0 ra
        li a1 010
        jal print
        jal local
        sge t0 a0 a0
        add a0 a0 t0
        jr s0
