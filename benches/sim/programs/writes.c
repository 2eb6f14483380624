// A million small writes.

#include "guest.h"

static uint32_t work(uint32_t percent) {
    uint32_t written = 0;
    for (uint32_t round = 0; round < 10000 * percent; round++) {
        char line[2] = {'a' + round % 26, '\n'};
        written += write(1, line, sizeof line);
    }
    return written;
}
