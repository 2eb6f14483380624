// Iteration in single precision, with a comparison at each turn.

#include "floats.h"

static NOINLINE uint32_t escape_time(float real, float imaginary) {
    float x = 0, y = 0;
    uint32_t turns = 0;
    for (; turns < 200 && x * x + y * y <= 4; turns++) {
        float next = x * x - y * y + real;
        y = 2 * x * y + imaginary;
        x = next;
    }
    return turns;
}

static uint32_t work(uint32_t percent) {
    uint32_t checksum = 0, rows = 8 * percent;
    for (uint32_t row = 0; row < rows; row++)
        for (int column = 0; column < 1000; column++)
            checksum = checksum * 3 + escape_time(column * 0.003f - 2, row * 2.4f / rows - 1.2f);
    return checksum;
}
