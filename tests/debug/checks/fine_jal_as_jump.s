# The loop is no routine, and a RARS program may end by running off its text.
main:   li   s0, 3
loop:   addi s0, s0, -1
        beqz s0, done
        jal  loop
done:   li   a0, 0
