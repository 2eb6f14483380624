/* Counts palindromes and Harshad numbers in every base up to a limit. */
#include "runtime.h"

static int reverse(int n, int base) {
    int result = 0;
    for (; n > 0; n /= base) result = result * base + n % base;
    return result;
}

static int digit_sum(int n, int base) { return n == 0 ? 0 : n % base + digit_sum(n / base, base); }

static int survey(int limit, int base) {
    int found = 0;
    for (int n = 1; n <= limit; n++) {
        if (reverse(n, base) == n) found += 1000;
        if (n % digit_sum(n, base) == 0) found++;
    }
    return found;
}

int main(void) {
    int limit = read_number();
    for (int base = read_number(); base >= 2; base--) print(survey(limit, base));
    return 0;
}
