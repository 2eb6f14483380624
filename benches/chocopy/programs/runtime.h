/* All that the C twins need to run on RV32IM Linux without a C library. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

__asm__(".globl _start\n_start:\n"
        ".option push\n.option norelax\nla gp, __global_pointer$\n.option pop\n"
        "call main\nli a7, 93\necall");

enum { READ = 63, WRITE = 64 };

static inline int transfer(int call, int file, char *bytes, int count) {
    register int a0 __asm__("a0") = file, a2 __asm__("a2") = count, a7 __asm__("a7") = call;
    register char *a1 __asm__("a1") = bytes;
    __asm__ volatile("ecall" : "+r"(a0) : "r"(a1), "r"(a2), "r"(a7) : "memory");
    return a0;
}

static inline int read_number(void) {
    int number = 0;
    for (char digit; transfer(READ, 0, &digit, 1) == 1 && digit != '\n';)
        number = 10 * number + digit - '0';
    return number;
}

static void print(int number) {
    char text[12];
    int start = sizeof text;
    text[--start] = '\n';
    unsigned rest = number < 0 ? -number : number;
    do text[--start] = '0' + rest % 10; while (rest /= 10);
    if (number < 0) text[--start] = '-';
    transfer(WRITE, 1, text + start, sizeof text - start);
}

/* Zeroed memory that is never freed, and never found to be full: the cheapest there can be. */
static long heap[1 << 23], *heap_next = heap;
#define NEW(type, count) ((type *)((heap_next += (sizeof(type) * (count) + 3) / 4) - (sizeof(type) * (count) + 3) / 4))

static inline int **new_table(int rows, int columns) {
    int **table = NEW(int *, rows);
    for (int row = 0; row < rows; row++) table[row] = NEW(int, columns);
    return table;
}
