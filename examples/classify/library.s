# What the course supplies: Venus's calls, as functions.

        .globl malloc, free, fopen, fread, fwrite, fclose, exit

malloc: li a6, 1                # malloc(size)
        j allocator
free:   li a6, 4                # free(block)
allocator:
        mv a1, a0
        li a0, 0x3cc
        ecall
        ret

fopen:  mv a2, a1               # fopen(name, 0 to read or 1 to write)
        mv a1, a0
        li a0, 13
        ecall
        ret

fread:  mv a3, a2               # fread(file, buffer, bytes)
        mv a2, a1
        mv a1, a0
        li a0, 14
        ecall
        ret

fwrite: li a4, 1                # fwrite(file, buffer, bytes)
        mv a3, a2
        mv a2, a1
        mv a1, a0
        li a0, 15
        ecall
        ret

fclose: mv a1, a0               # fclose(file)
        li a0, 16
        ecall
        ret

exit:   mv a1, a0               # exit(status)
        li a0, 17
        ecall
