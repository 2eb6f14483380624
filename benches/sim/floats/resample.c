// Resampling sound: conversions between integers, singles and doubles, and clamping.

#include "floats.h"

enum { LENGTH = 4096 };

static int16_t input[LENGTH + 1], output[LENGTH];

static NOINLINE void resample(double rate, float gain) {
    for (int i = 0; i < LENGTH; i++) {
        double position = i * rate;
        int before = (int)position;
        float share = (float)(position - before);
        float level = gain * (input[before] * (1 - share) + input[before + 1] * share);
        level = level > 32767 ? 32767 : level < -32768 ? -32768 : level;
        output[i] = (int16_t)level;
    }
}

static uint32_t work(uint32_t percent) {
    uint32_t state = 1, checksum = 0;
    for (int i = 0; i <= LENGTH; i++) input[i] = (int16_t)next_random(&state);
    for (uint32_t turn = 0; turn < 60 * percent; turn++) {
        resample(0.5 + 0.49 * next_fraction(&state), 1.05f);
        checksum = checksum * 31 + output[turn % LENGTH];
    }
    return checksum;
}
