/* Jump tables, strings, wide arithmetic, varargs, statics and function pointers. */
#include <stdarg.h>

#include "host.h"

struct point { short x, y; const char *name; };

static const struct point corners[] = {{1, -2, "nw\t\"q\""}, {300, 4, "caf\303\251\\"}};
static unsigned char scratch[3000];
int counter;
long long wide = -81985529216486896LL;
double ratio = 0.625;

static int sum(int count, ...) {
    va_list values;
    int total = 0;
    va_start(values, count);
    while (count--) total += va_arg(values, int);
    va_end(values);
    return total;
}

__attribute__((noinline)) int classify(int n) {
    switch (n) {
    case 0: return counter++;
    case 1: return n * 77777;
    case 2: return sum(9, 1, 2, 3, 4, 5, 6, 7, 8, n);
    case 3: return scratch[n * 900];
    case 4: return corners[counter & 1].x;
    case 5: return -n / (counter + 1);
    case 7: return (signed char)(n * 31);
    default: return 0x12345800;
    }
}

__attribute__((weak)) int fallback(int n) { return n ^ 0x7ff; }
extern int absent(int) __attribute__((weak));
int (*const steps[])(int) = {classify, fallback};

int main(void) {
    volatile int big[700];
    for (int i = 0; i < 3000; i++) scratch[i] = i * 7;
    for (int i = 0; i < 18; i++) {
        big[i * 39] = steps[i & 1](i / 2);
        print_number(big[i * 39]);
    }
    print(corners[0].name);
    print(corners[1].name);
    print_number(wide / (counter + 1000003) % 1000000007);
    print_number((int)(ratio * counter * 1000));
    return absent ? 1 : 42;
}
