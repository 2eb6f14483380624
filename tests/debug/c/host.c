/* What picolibc needs to run as a Linux process. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static long call(long number, long first, long second, long third) {
    register long a0 __asm__("a0") = first, a1 __asm__("a1") = second, a2 __asm__("a2") = third;
    register long a7 __asm__("a7") = number;
    __asm__ volatile("ecall" : "+r"(a0) : "r"(a1), "r"(a2), "r"(a7) : "memory");
    return a0;
}

void _exit(int status) {
    for (;;) call(93, status, 0, 0);
}

void *sbrk(ptrdiff_t size) {
    long old = call(214, 0, 0, 0);
    return call(214, old + size, 0, 0) == old + size ? (void *)old : (void *)-1;
}

static int put(char c, FILE *file) {
    return call(64, 1, (long)&c, 1) == 1 ? c : EOF;
}

static FILE console = FDEV_SETUP_STREAM(put, NULL, NULL, _FDEV_SETUP_WRITE);
FILE *const stdout = &console;

static char thread_locals[64];

__asm__(".text\n.globl _start\n_start:\n"
        ".option push\n.option norelax\nla gp, __global_pointer$\n.option pop\n"
        "call start");

int main(void);

void start(void) {
    __asm__ volatile("mv tp, %0" : : "r"(thread_locals));
    _exit(main());
}
