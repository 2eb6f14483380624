# RARS's macros, textual constants and lists, in a program that runs off the end of its text.
.eqv COUNT 3
.eqv total s1

.macro print(%text)
        .data
text:   .asciz %text
        .text
        la      a0, text
        li      a7, 4
        ecall
.end_macro

.macro print(%text, %register)
        print(%text)
        mv      a0, %register
        li      a7, 1
        ecall
.end_macro

.macro add_words %from %to
next:   lw      t1, (%from)
        add     total, total, t1
        addi    %from, %from, 4
        bltu    %from, %to, next
.end_macro

        .data
        .byte   1
words:  .word   10:COUNT
        1 2 -4
        .word
        100
end:    .extern shared 4

        .text
        la      t0, words
        la      t2, end
        add_words t0 t2
        sw      total, shared, t0
        lw      s2, shared
        print("sum, of (all): ", s2)
        print("\n")
