// Bodies under gravity: many live doubles, with a square root and a division for each pair.

#include "floats.h"

enum { COUNT = 24 };

static struct body { double x, y, z, vx, vy, vz, mass; } bodies[COUNT];

static NOINLINE void advance(double interval) {
    for (struct body *a = bodies; a < bodies + COUNT; a++)
        for (struct body *b = a + 1; b < bodies + COUNT; b++) {
            double dx = a->x - b->x, dy = a->y - b->y, dz = a->z - b->z;
            double square = dx * dx + dy * dy + dz * dz + 0.01;
            double pull = interval / (square * __builtin_sqrt(square));
            double on_a = b->mass * pull, on_b = a->mass * pull;
            a->vx -= dx * on_a, a->vy -= dy * on_a, a->vz -= dz * on_a;
            b->vx += dx * on_b, b->vy += dy * on_b, b->vz += dz * on_b;
        }
    for (struct body *a = bodies; a < bodies + COUNT; a++)
        a->x += interval * a->vx, a->y += interval * a->vy, a->z += interval * a->vz;
}

static uint32_t work(uint32_t percent) {
    uint32_t state = 1, checksum = 0;
    for (struct body *a = bodies; a < bodies + COUNT; a++) {
        a->x = next_fraction(&state), a->y = next_fraction(&state), a->z = next_fraction(&state);
        a->mass = 0.1 + next_fraction(&state);
    }
    for (uint32_t turn = 0; turn < 600 * percent; turn++) advance(0.001);
    for (int i = 0; i < COUNT; i++) checksum = mix(checksum, bodies[i].x);
    return checksum;
}
