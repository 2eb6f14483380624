/* Output and start-up with no C library. */
static inline int system_call(int number, int first, const void *second, int third) {
    register int a0 __asm__("a0") = first, a2 __asm__("a2") = third, a7 __asm__("a7") = number;
    register const void *a1 __asm__("a1") = second;
    __asm__ volatile("ecall" : "+r"(a0) : "r"(a1), "r"(a2), "r"(a7) : "memory");
    return a0;
}

static void print(const char *text) {
    for (; *text; text++) system_call(64, 1, text, 1);
    system_call(64, 1, "\n", 1);
}

static void print_number(unsigned number) {
    char digits[11], *first = digits + 10;
    *first = 0;
    do *--first = '0' + number % 10;
    while (number /= 10);
    print(first);
}

__asm__(".pushsection .text._start, \"ax\"\n"
        ".globl _start\n"
        "_start:\n"
        ".option push\n"
        ".option norelax\n"
        "la gp, __global_pointer$\n"
        ".option pop\n"
        "call main\n"
        "li a7, 93\n"
        "ecall\n"
        ".popsection");
