/* Sums Euler's totients by Euclid's algorithm, and again by factoring. */
#include "runtime.h"

static int gcd(int a, int b) {
    while (b != 0) {
        int rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

static int by_counting(int n) {
    int count = 0;
    for (int k = 1; k <= n; k++)
        if (gcd(n, k) == 1) count++;
    return count;
}

static int by_factoring(int n) {
    int result = n;
    for (int p = 2; p * p <= n; p++)
        if (n % p == 0) {
            while (n % p == 0) n /= p;
            result -= result / p;
        }
    if (n > 1) result -= result / n;
    return result;
}

int main(void) {
    int limit = read_number(), total = 0;
    for (int n = 1; n <= limit; n++) total += by_counting(n);
    print(total);
    total = 0;
    for (int n = 1; n <= 12 * limit; n++) total += by_factoring(n);
    print(total);
    return 0;
}
