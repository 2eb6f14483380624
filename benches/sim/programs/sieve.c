// Tight loops, where a translator that chains blocks is at its best.

#include "guest.h"

enum { LIMIT = 200000, SIDE = 64 };

static uint8_t composite[LIMIT];
static uint32_t a[SIDE][SIDE], b[SIDE][SIDE], product[SIDE][SIDE];

static NOINLINE uint32_t count_primes(void) {
    uint32_t count = 0;
    for (int i = 0; i < LIMIT; i++) composite[i] = i < 2;
    for (int i = 2; i < LIMIT; i++) {
        if (composite[i]) continue;
        count++;
        for (int multiple = 2 * i; multiple < LIMIT; multiple += i) composite[multiple] = 1;
    }
    return count;
}

static NOINLINE void multiply(void) {
    for (int i = 0; i < SIDE; i++)
        for (int j = 0; j < SIDE; j++) {
            uint32_t sum = 0;
            for (int k = 0; k < SIDE; k++) sum += a[i][k] * b[k][j];
            product[i][j] = sum;
        }
}

static uint32_t work(uint32_t percent) {
    uint32_t checksum = 0, seed = 1;
    for (int i = 0; i < SIDE * SIDE; i++) {
        a[i / SIDE][i % SIDE] = next_random(&seed);
        b[i / SIDE][i % SIDE] = next_random(&seed);
    }
    for (uint32_t round = 0; round < 4 * percent; round++) {
        a[round % SIDE][0] = count_primes();
        multiply();
        checksum = checksum * 31 + product[round % SIDE][7];
    }
    return checksum;
}
