/* Solves linear systems modulo a prime, in a class that holds its rows. */
#include "runtime.h"

typedef struct { int **cells, size, prime; } Matrix;

static Matrix *fill(Matrix *self, int size, int prime) {
    int seed = 1;
    *self = (Matrix){new_table(size, size), size, prime};
    for (int y = 0; y < size; y++)
        for (int x = 0; x < size; x++) self->cells[y][x] = (seed = seed * 75 % 65537) % prime;
    return self;
}

static int get(Matrix *self, int y, int x) { return self->cells[y][x]; }

static int eliminate(Matrix *self) {
    for (int pivot = 0; pivot < self->size; pivot++)
        for (int y = 0; y < self->size; y++)
            if (y != pivot) {
                int factor = self->prime - get(self, y, pivot);
                for (int x = pivot; x < self->size; x++)
                    self->cells[y][x] = (get(self, y, x) * get(self, pivot, pivot) + get(self, pivot, x) * factor) % self->prime;
            }
    return get(self, self->size - 1, self->size - 1);
}

int main(void) {
    int size = read_number();
    print(eliminate(fill(NEW(Matrix, 1), size, read_number())));
    return 0;
}
