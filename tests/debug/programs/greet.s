        .data
ask:    .string "Name? "
hello:  .string "Hello, "
name:   .space 16
count:  .word 0
        .text
main:   la   a0, ask
        li   a7, 4
        ecall
        la   a0, name
        li   a1, 16
        li   a7, 8
        ecall
        la   a0, hello
        li   a7, 4
        ecall
        la   a0, name
        ecall
        lw   t0, count
        addi t0, t0, 1
        sw   t0, count, t1
        j    main
