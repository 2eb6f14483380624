/* Counts partitions and matrix-chain costs in global tables. */
#include "runtime.h"

static int **ways, **cost, *sizes, modulus = 1000003;

static int count_partitions(int n) {
    ways[0][0] = 1;
    for (int part = 1; part <= n; part++)
        for (int total = 0; total <= n; total++) {
            ways[part][total] = ways[part - 1][total];
            if (total >= part) ways[part][total] = (ways[part][total] + ways[part][total - part]) % modulus;
        }
    return ways[n][n];
}

static int chain(int n) {
    for (int span = 1; span < n; span++)
        for (int i = 0; i + span < n; i++) {
            int j = i + span;
            cost[i][j] = 1000000000;
            for (int k = i; k < j; k++) {
                int tried = cost[i][k] + cost[k + 1][j] + sizes[i] * sizes[k + 1] * sizes[j + 1];
                if (tried < cost[i][j]) cost[i][j] = tried;
            }
        }
    return cost[0][n - 1];
}

int main(void) {
    int n = read_number();
    ways = new_table(n + 1, n + 1);
    print(count_partitions(n));
    n = read_number();
    cost = new_table(n, n);
    sizes = NEW(int, n + 1);
    for (int i = 0; i <= n; i++) sizes[i] = 5 + i * 37 % 41;
    print(chain(n));
    return 0;
}
