# Past --max-memory, brk and mmap fail and the program runs on. munmap makes room again.
        .globl  _start
_start: li      s1, 0
        jal     map
        mv      s0, a0
        sw      s0, 0(s0)
        jal     map
        addi    a0, a0, 12              # ENOMEM
        or      s1, s1, a0
        li      a0, 0
        li      a7, 214
        ecall
        mv      s2, a0
        add     a0, a0, a1
        ecall
        sub     a0, a0, s2              # the break stays
        or      s1, s1, a0
        mv      a0, s0
        li      a7, 215
        ecall
        jal     map
        lw      a0, 0(a0)
        or      a0, a0, s1
        snez    a0, a0
        li      a7, 94
        ecall
map:    li      a0, 0
        li      a1, 768 << 10
        li      a2, 3
        li      a3, 0x22
        li      a4, -1
        li      a5, 0
        li      a7, 222
        ecall
        ret
