/* Adds fractions in lowest terms, and expands each as a continued fraction and in a base. */
#include "runtime.h"

typedef struct { int top, bottom; } Fraction;

static int gcd(int a, int b) { return b == 0 ? a : gcd(b, a % b); }

static Fraction *reduced(int top, int bottom) {
    int g = gcd(top, bottom);
    Fraction *f = NEW(Fraction, 1);
    f->top = top / g;
    f->bottom = bottom / g;
    return f;
}

static int quotients(Fraction *f) {
    int a = f->top, b = f->bottom, total = 0;
    while (b > 0) {
        total += a / b;
        int t = a % b;
        a = b;
        b = t;
    }
    return total;
}

static int digits(Fraction *f, int base) {
    int rest = f->top % f->bottom, total = 0;
    for (int count = 0; rest != 0 && count < 12; count++) {
        total += rest * base / f->bottom;
        rest = rest * base % f->bottom;
    }
    return total;
}

int main(void) {
    int limit = read_number(), base = read_number(), checksum = 0;
    for (int p = 1; p <= limit; p++)
        for (int q = p + 1; q <= limit; q++) {
            Fraction *f = reduced(p + q, p * q);
            checksum += quotients(f) + digits(f, base);
        }
    print(checksum);
    return 0;
}
