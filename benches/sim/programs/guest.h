// What a freestanding program needs, on RV32 Linux and on the host alike.
// Each program does PERCENT of its full work, and prints a checksum.

#include <stddef.h>
#include <stdint.h>

#ifndef PERCENT
#define PERCENT 100
#endif

static uint32_t work(uint32_t percent);

#ifdef __riscv

static inline long system_call(long number, long first, long second, long third) {
    register long a0 __asm__("a0") = first, a1 __asm__("a1") = second, a2 __asm__("a2") = third;
    register long a7 __asm__("a7") = number;
    __asm__ volatile("ecall" : "+r"(a0) : "r"(a1), "r"(a2), "r"(a7) : "memory");
    return a0;
}

static long write(int descriptor, const void *bytes, size_t count) {
    return system_call(64, descriptor, (long)bytes, count);
}

// gcc may call these even in freestanding code.
void *memset(void *to, int byte, size_t count) {
    for (volatile char *at = to; count--;) *at++ = byte;
    return to;
}

void *memcpy(void *to, const void *from, size_t count) {
    const char *source = from;
    for (volatile char *at = to; count--;) *at++ = *source++;
    return to;
}

__asm__(".globl _start\n"
        "_start:\n"
        "  .option push\n"
        "  .option norelax\n"
        "  la gp, __global_pointer$\n"
        "  .option pop\n"
        "  call main\n"
        "  li a7, 93\n"
        "  ecall\n");

#else
#include <unistd.h>
#endif

#define NOINLINE __attribute__((noipa))

static inline uint32_t next_random(uint32_t *state) {
    *state ^= *state << 13;
    *state ^= *state >> 17;
    return *state ^= *state << 5;
}

int main(void) {
    volatile uint32_t percent = PERCENT;
    uint32_t checksum = work(percent);
    char line[9] = {[8] = '\n'};
    for (int i = 0; i < 8; i++) line[i] = "0123456789abcdef"[checksum >> (28 - 4 * i) & 15];
    return write(1, line, sizeof line) == sizeof line ? 0 : 1;
}
