/* Finds inverses and square roots modulo a prime in several ways. */
#include "runtime.h"

static int power(int base, int exponent, int modulus) {
    int result = 1;
    for (base %= modulus; exponent > 0; exponent /= 2) {
        if (exponent % 2 == 1) result = result * base % modulus;
        base = base * base % modulus;
    }
    return result;
}

static int inverse(int a, int modulus) {
    int b = modulus, x = 1, y = 0;
    while (b != 0) {
        int q = a / b, t = a % b;
        a = b;
        b = t;
        t = x - q * y;
        x = y;
        y = t;
    }
    return x < 0 ? x + modulus : x;
}

static int root(int n) {
    int x = n, y = (x + 1) / 2;
    while (y < x) {
        x = y;
        y = (x + n / x) / 2;
    }
    return x;
}

static int order(int a, int modulus) {
    int steps = 1;
    for (int x = a; x != 1 && steps < 40; steps++) x = x * a % modulus;
    return steps;
}

int main(void) {
    int prime = read_number(), agreed = 0, checksum = 0;
    for (int a = 1; a < prime; a++) {
        if (power(a, prime - 2, prime) == inverse(a, prime)) agreed++;
        checksum = (checksum * 31 + root(a * prime) + order(a, prime)) % prime;
    }
    print(agreed);
    print(checksum);
    return 0;
}
