// Register pressure: sixteen words mixed by additions and rotations, more than the host has room for.

#include "guest.h"

#define ROTATE(word, by) ((word) << (by) | (word) >> (32 - (by)))
#define MIX(a, b, by) x[a] += x[b], x[b] = ROTATE(x[b], by) ^ x[a]

static NOINLINE void permute(uint32_t *state) {
    uint32_t x[16];
#pragma GCC unroll 16
    for (int i = 0; i < 16; i++) x[i] = state[i];
    for (int round = 0; round < 20; round++) {
        MIX(0, 1, 5), MIX(2, 3, 7), MIX(4, 5, 9), MIX(6, 7, 11);
        MIX(8, 9, 13), MIX(10, 11, 15), MIX(12, 13, 17), MIX(14, 15, 19);
        MIX(0, 9, 3), MIX(2, 13, 6), MIX(6, 11, 10), MIX(4, 15, 14);
        MIX(10, 7, 18), MIX(12, 3, 21), MIX(14, 5, 23), MIX(8, 1, 27);
    }
#pragma GCC unroll 16
    for (int i = 0; i < 16; i++) state[i] += x[i];
}

static uint32_t work(uint32_t percent) {
    static uint32_t state[16] = {1, 2, 3};
    for (uint32_t round = 0; round < 15000 * percent; round++) permute(state);
    return state[0];
}
