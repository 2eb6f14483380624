/* Builds Pascal's triangle and a table of edit distances a row at a time, by appending. */
#include "runtime.h"

static int **triangle(int height) {
    int **rows = NEW(int *, height);
    for (int i = 0; i < height; i++) {
        int *row = rows[i] = NEW(int, i + 1);
        row[0] = 1;
        for (int j = 1; j < i; j++) row[j] = (rows[i - 1][j - 1] + rows[i - 1][j]) % 1000;
        row[i] = 1;
    }
    return rows;
}

static int smallest(int a, int b, int c) {
    if (b < a) a = b;
    return c < a ? c : a;
}

static int distance(int *a, int m, int *b, int n) {
    int **table = new_table(m + 1, n + 1);
    for (int i = 0; i <= m; i++)
        for (int j = 0; j <= n; j++) table[i][j] = i + j;
    for (int i = 1; i <= m; i++)
        for (int j = 1; j <= n; j++)
            table[i][j] = smallest(table[i - 1][j] + 1, table[i][j - 1] + 1, table[i - 1][j - 1] + (a[i - 1] != b[j - 1]));
    return table[m][n];
}

int main(void) {
    int height = read_number(), **rows = triangle(height), other = read_number();
    print(distance(rows[height - 1], height, rows[other], other + 1));
    return 0;
}
