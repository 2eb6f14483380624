/* Raises a matrix to a power, and finds all shortest paths in the result. */
#include "runtime.h"

static int **multiply(int **a, int **b, int n) {
    int **product = new_table(n, n);
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) {
            int sum = 0;
            for (int k = 0; k < n; k++) sum += a[i][k] * b[k][j];
            product[i][j] = sum % 1009;
        }
    return product;
}

static void shorten(int **paths, int n) {
    for (int k = 0; k < n; k++)
        for (int i = 0; i < n; i++)
            for (int j = 0; j < n; j++)
                if (paths[i][k] + paths[k][j] < paths[i][j]) paths[i][j] = paths[i][k] + paths[k][j];
}

int main(void) {
    int n = read_number(), times = read_number(), total = 0;
    int **base = new_table(n, n), **result = base;
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) base[i][j] = (i * i + 3 * j + i * j * j) % 17;
    for (; times > 1; times--) result = multiply(result, base, n);
    shorten(result, n);
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) total += result[i][j];
    print(total);
    return 0;
}
