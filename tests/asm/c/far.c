/* A loop whose body is longer than a branch reaches, recursion, and inline assembly. */
#include "host.h"

#define TWICE(x) x x
#define MANY(x) TWICE(TWICE(TWICE(TWICE(TWICE(TWICE(TWICE(TWICE(x))))))))

volatile unsigned state = 1;

static unsigned ackermann(unsigned m, unsigned n) {
    return m == 0 ? n + 1 : ackermann(m - 1, n == 0 ? 1 : ackermann(m, n - 1));
}

int main(void) {
    unsigned swapped;
    for (int i = 0; i < 3; i++) {
        MANY(state = state * 1664525 + (state >> 7);)
    }
    __asm__("1: slli %0, %1, 16; srli t0, %1, 16; or %0, %0, t0" : "=&r"(swapped) : "r"(state) : "t0");
    print_number(swapped);
    return ackermann(2, state & 3);
}
