// 64-bit arithmetic, which RV32 does in pairs of registers: a generator, a hash and long numbers.

#include "guest.h"

enum { LIMBS = 64 };

static inline uint64_t rotate(uint64_t value, int by) { return value << by | value >> (64 - by); }

NOINLINE static uint64_t mix(uint64_t state, int rounds) {
    uint64_t sum = 0, other = ~state;
    while (rounds--) {
        state += 0x9e3779b97f4a7c15;
        uint64_t value = (state ^ state >> 30) * 0xbf58476d1ce4e5b9;
        value ^= value >> 27;
        other = rotate(other + value, 13) ^ sum;
        sum += value < other ? value - other : other;
    }
    return sum;
}

NOINLINE static void multiply(uint32_t *product, const uint32_t *left, const uint32_t *right) {
    for (int i = 0; i < LIMBS; i++) {
        uint64_t carry = 0;
        for (int j = 0; j < LIMBS; j++) {
            carry += (uint64_t)left[i] * right[j] + product[i + j];
            product[i + j] = carry;
            carry >>= 32;
        }
        product[i + LIMBS] = carry;
    }
}

static uint32_t work(uint32_t percent) {
    static uint32_t product[2 * LIMBS], left[LIMBS], right[LIMBS];
    uint64_t state = 1;
    for (uint32_t round = 0; round < 120 * percent; round++) {
        for (int i = 0; i < LIMBS; i++) state = mix(state + i, 40), left[i] = state, right[i] = state >> 32;
        multiply(product, left, right);
        state += product[round % (2 * LIMBS)];
    }
    return state ^ state >> 32;
}
