/* Computes a factorial in limbs of a given base, and divides it down again. */
#include "runtime.h"

static int multiply(int *limbs, int used, int factor, int base) {
    int carry = 0;
    for (int i = 0; i < used; i++) {
        carry += limbs[i] * factor;
        limbs[i] = carry % base;
        carry /= base;
    }
    for (; carry > 0; carry /= base) limbs[used++] = carry % base;
    return used;
}

static int divide(int *limbs, int used, int divisor, int base) {
    int rest = 0;
    for (int i = used - 1; i >= 0; i--) {
        rest = rest * base + limbs[i];
        limbs[i] = rest / divisor;
        rest %= divisor;
    }
    return rest;
}

int main(void) {
    int n = read_number(), base = read_number(), used = 1, k, rests = 0;
    int *limbs = NEW(int, n);
    limbs[0] = 1;
    for (k = 2; k <= n; k++) used = multiply(limbs, used, k, base);
    print(used);
    for (; k > 2; k--) {
        rests += divide(limbs, used, k, base);
        if (limbs[used - 1] == 0 && used > 1) used--;
    }
    print(rests);
    return 0;
}
