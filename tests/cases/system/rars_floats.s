# RARS reads and prints floating-point numbers as Java does. The input is a count, and then by turns
# a double and a float. The expected output is RARS 1.6's, on Java 17.
        .macro  ask(%service)
        li      a7, %service
        ecall
        .end_macro

        ask(5)
        mv      s0, a0
next:   ask(7)
        ask(3)
        li      a0, ' '
        ask(11)
        ask(6)
        ask(2)
        li      a0, '\n'
        ask(11)
        addi    s0, s0, -1
        bnez    s0, next
