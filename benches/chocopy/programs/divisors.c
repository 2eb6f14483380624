/* Sums divisors, counts coins and solves the Josephus problem, from globals and lists. */
#include "runtime.h"

static int step, *coins, coin_count;

static int divisor_sum(int n) {
    int total = 0;
    for (int d = 1; d <= n / d; d++)
        if (n % d == 0) total += d + n / d;
    return total;
}

static int change(int amount) {
    int count = 0;
    for (int i = 0; i < coin_count; i++) {
        count += amount / coins[i];
        amount %= coins[i];
    }
    return count;
}

static int survivor(int n) {
    int at = 0;
    for (int size = 2; size <= n; size++) at = (at + step) % size;
    return at;
}

static int collatz(int n) {
    int steps = 0;
    for (; n != 1; steps++) n = n % 2 == 0 ? n / 2 : 3 * n + 1;
    return steps;
}

int main(void) {
    int n = read_number(), total = 0;
    step = read_number();
    coins = (int[]){200, 100, 50, 20, 10, step, 2, 1};
    coin_count = 8;
    for (; n > 0; n--)
        total += divisor_sum(n * 3) + change(n * 11) + survivor(n / 8) + collatz(n % 20 + 1);
    print(total);
    return 0;
}
