# Every kind of GNU syntax, to compare with GNU as. It is not meant to run.
        .globl  _start, shared
        .weak   maybe, absent
        .equ    ROWS, 3
        .set    step, 1
        .equiv  MASK, ~0x80000000
COLUMNS = ROWS * 4 + 1

        .macro  save reg:req, slot=0, base=sp
        sw      \reg, 4*(\slot)(\base)
        .endm
        .macro  words first, rest:vararg
        .word   \first
        .ifnb   \rest
        words   \rest
        .endif
        .endm
        .macro  countdown n
        .if     \n == 0
        .exitm
        .endif
spin\@: addi    t0, t0, \n
        bnez    t0, spin\@
        countdown "(\n - 1)"
        .endm
        .macro  outer name, op
        .macro  \name\()_twice reg
        \op     \reg, \reg, 1; \op \reg, \reg, 1
        .endm
        .endm

        .text
_start: save    ra
        save    s0, 1 + 1
        SAVE    base=fp, reg=s1
        save    s2,, gp
        countdown 3
        outer   shift, slli
        shift_twice a0
        .irp    reg, a0, a1 a2
        mv      \reg, zero
        .endr
        .irpc   digit, 123
        li      t\digit, \digit
        .endr
        .rept   ROWS
        addi    a0, a0, step
        .set    step, step * 2
        .endr
        .altmacro
        .macro  spill number, base
        LOCAL   skip
        beqz    base, skip
        sw      x\number, number*4(base)
skip:
        .endm
        .set    index, 5
        .rept   3
        spill   %index + 1, <sp>
        .set    index, index + 1
        .endr
        .noaltmacro
        .ifdef  ROWS
        .ifc    a, b
        ebreak
        .elseif COLUMNS > 12
        nop
        .else
        .error  "not reached"
        .endif
        .endif
1:      j       1f /* forward */ ; j 1b
1:      beq     a0, a1, 1b
        bgtu    a0, a1, far
        blez    a0, absent
        jal     maybe
        jal     t0, far
        j       .+8
        call    far
        call    t0, maybe
        call    shared@plt
        tail    absent
        jump    far, t2
        jr      t0
        jr      t0, 8
        jr      8(t0)
        jalr    t0
        jalr    t0, -4
        jalr    4(t0)
        jalr    a0, t0
        jalr    a0, t0, 12
        jalr    a0, (t0)
        la      a0, table + 8
        lla     a1, far
        la      a2, 0x1234
        .option push
        .option pic
        la      a3, shared
        la.tls.ie a4, local
        .option pop
        lw      a0, table
        lbu     a0, text + 1
        sh      a0, table, t6
        lui     a0, %hi(table + 0x800)
        addi    a0, a0, %lo(table + 0x800)
        sw      a1, %lo(table)(a0)
        lui     a0, %hi(0x12345fff)
        lw      a0, %lo(0x12345fff)(a0)
2:      auipc   a0, %pcrel_hi(text)
        lb      a1, %pcrel_lo(2b)(a0)
        sb      a1, %pcrel_lo(2b)(a0)
        lui     a0, %tprel_hi(local)
        add     a0, a0, tp, %tprel_add(local)
        sw      a1, %tprel_lo(local)(a0)
        lw      a0, (ROWS + 1) * 4(sp)
        li      a0, MASK
        li      a0, 'a' + '\n' - 'b
        li      a0, 1 + 2 << 3 | 4 & 0b110 ^ 017
        li      zero, 0x1000
        add     a0, a1, -5
        sll     a0, a1, ROWS
        sltu    a0, a1, 1
        csrw    mtvec, 4
        csrrs   a0, 0x340, 1
        fence
        fence   r, ow
        unimp
        .insn   r OP, 0, 1, a0, a1, a2
        .insn   i 0x13, 4, a0, a1, -1
        .insn   i LOAD, 2, a0, 8(sp)
        .insn   s STORE, 2, a0, -8(sp)
        .insn   b BRANCH, 1, a0, a1, 2b
        .insn   u CUSTOM_0, a0, 0xabcde
        .insn   j JAL, ra, far
        .insn   4, 0x00100073
        .balign 32
        .fill   1100, 4, 0x13
far:
maybe:
shared: bnez    a0, _start
        .p2align 4,, 4
        ret
        .size   far, . - far
end:    .balign 32

        .data
table:  words   1, -2, far
        .half   0x1234, -1, (later - table) / 2
        .byte   1 < 2, 2 != 2, !0, -7 / 2, -7 % 4, 1 && 2, 0 || 0, 5 ! 1, -1 >> 60
        .quad   0x0123456789abcdef, -2
        .octa   0x0123456789abcdeffedcba9876543210, 1
text:   .ascii  "a\tb\\\"\101\x42\0#;", "c"
        .asciz  "one", "two" "three"
        .string16 "wide"
        .balign 8, 0xee
        .float  1.5, -2.5e-3
        .double 3.141592653589793
        .irp    value, 0, 63, 64, 127, 128, 624485
        .uleb128 \value
        .sleb128 -(\value)
        .endr
        .balign 2
        .balignw 8, 0x1234
        .space  3, 7
        .skip   gap
        .fill   2, 3, 0x112233
        .pushsection .rodata.other, "a", @progbits
        .word   . - table, forward * 2
        .section .sdata, "aw"
        .4byte  text
        .previous
        .2byte  1
        .popsection
        .org    0x180, 0x55
later:  .zero   2
        . = . + 2
        .set    forward, 21
        .set    gap, 5
        .comm   pool, 40, 8
        .lcomm  private, 6
        .word   pool, private

        .section .lengths, "a"
        .word   end - _start

        .section .tbss, "awT", @nobits
        .zero   4
local:  .zero   4
