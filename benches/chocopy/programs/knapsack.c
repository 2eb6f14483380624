/* Fills the tables of the knapsack problem and of the longest common subsequence. */
#include "runtime.h"

static int larger(int a, int b) { return a > b ? a : b; }

static int knapsack(int *weights, int *values, int count, int capacity) {
    int **best = new_table(count + 1, capacity + 1);
    for (int i = 1; i <= count; i++)
        for (int w = 0; w <= capacity; w++)
            if (weights[i - 1] <= w)
                best[i][w] = larger(best[i - 1][w], best[i - 1][w - weights[i - 1]] + values[i - 1]);
            else
                best[i][w] = best[i - 1][w];
    return best[count][capacity];
}

static int common(int *a, int *b, int count) {
    int **length = new_table(count + 1, count + 1);
    for (int i = 1; i <= count; i++)
        for (int j = 1; j <= count; j++)
            if (a[i - 1] == b[j - 1]) length[i][j] = length[i - 1][j - 1] + 1;
            else length[i][j] = larger(length[i - 1][j], length[i][j - 1]);
    return length[count][count];
}

int main(void) {
    int count = read_number(), *weights = NEW(int, count), *values = NEW(int, count);
    for (int i = 0; i < count; i++) {
        weights[i] = 1 + i * i % 23;
        values[i] = 1 + i * 11 % 29;
    }
    print(knapsack(weights, values, count, read_number()));
    print(common(weights, values, count));
    return 0;
}
