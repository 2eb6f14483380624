// What the floating-point kernels share.

#include "../programs/guest.h"

static inline uint32_t mix(uint32_t checksum, double value) {
    union { double number; uint32_t halves[2]; } bits = {value};
    return (checksum * 31 + bits.halves[0]) * 31 + bits.halves[1];
}

// From 0 up to 1.
static inline double next_fraction(uint32_t *state) { return next_random(state) * 0x1p-32; }
