// Products of matrices of singles, which are fused multiply-adds in a tight loop.

#include "floats.h"

enum { SIDE = 72 };

static float a[SIDE][SIDE], b[SIDE][SIDE], product[SIDE][SIDE];

static NOINLINE void multiply(void) {
    for (int i = 0; i < SIDE; i++)
        for (int j = 0; j < SIDE; j++) {
            float sum = 0;
            for (int k = 0; k < SIDE; k++) sum += a[i][k] * b[k][j];
            product[i][j] = sum;
        }
}

static uint32_t work(uint32_t percent) {
    uint32_t state = 1, checksum = 0;
    for (uint32_t turn = 0; turn < 4 * percent; turn++) {
        for (int i = 0; i < SIDE; i++)
            for (int j = 0; j < SIDE; j++) (turn & 1 ? a : b)[i][j] = next_fraction(&state);
        multiply();
        checksum = mix(checksum, product[turn % SIDE][7]);
    }
    return checksum;
}
