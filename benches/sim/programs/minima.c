// Two-dimensional tables with minima: edit distance, and all shortest paths.

#include "guest.h"

enum { LENGTH = 400, NODES = 96 };

static uint8_t first[LENGTH], second[LENGTH];
static int32_t cost[LENGTH + 1][LENGTH + 1], distance[NODES][NODES];

static inline int32_t min(int32_t a, int32_t b) { return a < b ? a : b; }

NOINLINE static int32_t edit_distance(void) {
    for (int i = 0; i <= LENGTH; i++) cost[i][0] = cost[0][i] = i;
    for (int i = 1; i <= LENGTH; i++)
        for (int j = 1; j <= LENGTH; j++) {
            int32_t changed = cost[i - 1][j - 1] + (first[i - 1] != second[j - 1]);
            cost[i][j] = min(changed, min(cost[i - 1][j], cost[i][j - 1]) + 1);
        }
    return cost[LENGTH][LENGTH];
}

NOINLINE static int32_t shortest_paths(void) {
    for (int k = 0; k < NODES; k++)
        for (int i = 0; i < NODES; i++)
            for (int j = 0; j < NODES; j++) distance[i][j] = min(distance[i][j], distance[i][k] + distance[k][j]);
    return distance[0][NODES - 1];
}

static uint32_t work(uint32_t percent) {
    uint32_t seed = 5, checksum = 0;
    for (uint32_t round = 0; round < percent; round++) {
        for (int pair = 0; pair < 5; pair++) {
            for (int i = 0; i < LENGTH; i++) first[i] = next_random(&seed) % 4, second[i] = next_random(&seed) % 4;
            checksum = checksum * 33 + edit_distance();
        }
        for (int i = 0; i < NODES * NODES; i++) distance[i / NODES][i % NODES] = next_random(&seed) % 1000 + 1;
        checksum = checksum * 33 + shortest_paths();
    }
    return checksum;
}
