// Adaptive integration: recursion and calls through pointers, with doubles as arguments.

#include "floats.h"

typedef double Curve(double);

static NOINLINE double bell(double x) { return 1 / (1 + 25 * x * x); }

static NOINLINE double wave(double x) {
    double term = x, sum = x;
    for (int n = 2; n < 12; n += 2) sum += term *= -x * x / (n * (n + 1));
    return sum;
}

static NOINLINE double area(Curve *curve, double a, double at_a, double b, double at_b, int depth) {
    double middle = (a + b) / 2, at_middle = curve(middle);
    if (depth == 0 || __builtin_fabs(at_a + at_b - 2 * at_middle) < 1e-9)
        return (b - a) * (at_a + 4 * at_middle + at_b) / 6;
    return area(curve, a, at_a, middle, at_middle, depth - 1) +
           area(curve, middle, at_middle, b, at_b, depth - 1);
}

static uint32_t work(uint32_t percent) {
    uint32_t state = 1, checksum = 0;
    for (uint32_t turn = 0; turn < 8 * percent; turn++) {
        Curve *curve = turn & 1 ? bell : wave;
        double end = 1 + next_fraction(&state);
        checksum = mix(checksum, area(curve, 0, curve(0), end, curve(end), 13));
    }
    return checksum;
}
