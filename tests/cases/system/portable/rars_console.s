# RARS's console calls and sbrk, at their edges.
        .macro  service(%number, %a0)
        li      a0, %a0
        li      a7, %number
        ecall
        .end_macro
        .macro  line(%number)
        li      a7, %number
        ecall
        service(11, '\n')
        .end_macro
        .macro  read_string(%size)
        la      a0, buffer
        li      a1, %size
        li      a7, 8
        ecall
        line(4)
        .end_macro

        .data
buffer: .space  16
        .text
        li      a0, -2147483648
        line(1)
        li      a0, -1
        line(36)
        li      a0, 0xabc
        line(34)
        li      a0, 5
        line(35)
        service(5, 0)                   # blanks round a number
        line(1)
        service(12, 0)                  # takes the whole line
        line(11)
        read_string(4)                  # cut short, and the rest is dropped
        read_string(16)                 # with its newline
        read_string(16)                 # the last line has none
        read_string(16)                 # the end of the input
        service(9, 5)
        mv      s0, a0
        service(9, 0x500000)            # rounded up to a word
        sw      s0, 0(a0)
        sub     a0, a0, s0
        line(1)
        li      a1, 0
        li      a2, 0
        service(64, 9)                  # no such descriptor
        line(1)
        ebreak                          # runs on, and off the end
