/* Spreads heat over a grid, then finds the cheapest way across it and its transpose. */
#include "runtime.h"

static void spread(int **old, int **new, int size) {
    for (int y = 1; y < size - 1; y++)
        for (int x = 1; x < size - 1; x++)
            new[y][x] = (old[y - 1][x] + old[y + 1][x] + old[y][x - 1] + old[y][x + 1] + old[y][x]) / 5;
}

static void transpose(int **grid, int size) {
    for (int y = 0; y < size; y++)
        for (int x = y + 1; x < size; x++) {
            int kept = grid[y][x];
            grid[y][x] = grid[x][y];
            grid[x][y] = kept;
        }
}

static int cheapest(int **grid, int **cost, int size) {
    for (int y = 0; y < size; y++)
        for (int x = 0; x < size; x++) {
            int before = 0;
            if (y > 0) before = cost[y - 1][x];
            if (x > 0 && (y == 0 || cost[y][x - 1] < before)) before = cost[y][x - 1];
            cost[y][x] = before + grid[y][x];
        }
    return cost[size - 1][size - 1];
}

int main(void) {
    int size = read_number(), steps = read_number(), total = 0;
    int **grid = new_table(size, size), **spare = new_table(size, size), **cost = new_table(size, size);
    for (int i = 0; i < size * size; i++) grid[i / size][i % size] = i * i % 1000;
    for (; steps > 0; steps--) {
        spread(grid, spare, size);
        int **other = grid;
        grid = spare;
        spare = other;
        transpose(grid, size);
        total += cheapest(grid, cost, size);
    }
    print(total);
    return 0;
}
