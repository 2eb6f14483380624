// Recursion: little but calls, returns and the saving of registers.

#include "guest.h"

static NOINLINE uint32_t fibonacci(uint32_t n) {
    if (n < 2) return n;
    uint32_t sum = fibonacci(n - 1) + fibonacci(n - 2);
    __asm__("" : "+r"(sum)); // Keeps the second call a call.
    return sum;
}

static NOINLINE uint32_t queens(uint32_t all, uint32_t columns, uint32_t left, uint32_t right) {
    uint32_t count = columns == all;
    for (uint32_t open = all & ~(columns | left | right); open; open &= open - 1) {
        uint32_t bit = open & -open;
        count += queens(all, columns | bit, (left | bit) << 1, (right | bit) >> 1);
    }
    return count;
}

static uint32_t work(uint32_t percent) {
    uint32_t checksum = 0;
    for (uint32_t round = 0; round < percent; round++)
        checksum = checksum * 31 + fibonacci(28) + queens(1023, 0, 0, 0);
    return checksum;
}
