// Heat spreading over a plate: loads, sums and stores of doubles.

#include "floats.h"

enum { SIDE = 130 };

static double plates[2][SIDE][SIDE];

static NOINLINE void relax(double to[SIDE][SIDE], double from[SIDE][SIDE]) {
    for (int i = 1; i < SIDE - 1; i++)
        for (int j = 1; j < SIDE - 1; j++)
            to[i][j] = 0.6 * from[i][j] +
                       0.1 * (from[i - 1][j] + from[i + 1][j] + from[i][j - 1] + from[i][j + 1]);
}

static uint32_t work(uint32_t percent) {
    uint32_t state = 1, checksum = 0;
    for (int i = 0; i < SIDE; i++)
        for (int j = 0; j < SIDE; j++) plates[0][i][j] = plates[1][i][j] = next_fraction(&state);
    for (uint32_t turn = 0; turn < 40 * percent; turn++) relax(plates[~turn & 1], plates[turn & 1]);
    for (int i = 0; i < SIDE; i++) checksum = mix(checksum, plates[0][i][i]);
    return checksum;
}
