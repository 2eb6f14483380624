/* Floating point, and integers of the widest kind. */
#include "host.h"

static volatile float singles[] = {1.5f, -2.25f, 1e10f, 3e-3f};
static volatile double doubles[] = {0.1, -7.5, 1e200, 4.0};
static volatile long long wide = 0x123456789abcdef0;

__attribute__((noinline)) static double blend(float a, double b, int weight) {
    return a > b ? a * weight - b : __builtin_fabs(b) / (weight + 1) + -a;
}

int main(void) {
    double total = 0;
    for (int i = 0; i < 16; i++) {
        double mixed = blend(singles[i % 4], doubles[i / 4], i);
        if (__builtin_isless(mixed, 1e9))
            total += mixed;
    }
    print_number((int)(total * 1000));
    print_number((int)((float)wide / 1e12f));
    print_number((int)((wide ^ 0x7fedcba987654321) >> 29));
    return 0;
}
