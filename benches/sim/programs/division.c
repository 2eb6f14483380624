// 64-bit division, which on RV32 is a call into libgcc.

#include "guest.h"

static NOINLINE uint64_t common_divisor(uint64_t a, uint64_t b) {
    while (b) {
        uint64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

static uint32_t work(uint32_t percent) {
    uint64_t total = 0;
    uint32_t seed = 1;
    for (uint32_t round = 0; round < 5000 * percent; round++) {
        uint64_t a = (uint64_t)next_random(&seed) << 31 | round;
        uint64_t b = (uint64_t)next_random(&seed) * (round + 3);
        total += common_divisor(a, b) + (int64_t)a / -(int64_t)(b | 1);
    }
    return total ^ total >> 32;
}
