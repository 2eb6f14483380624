.globl print
print:  j local
local:  li a0 1
        ecall
        ret
