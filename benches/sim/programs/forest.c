// Walks of decision trees, whose every turn depends on the data.

#include "guest.h"

enum { TREES = 64, INNER = 127, FEATURES = 32, SAMPLES = 512 };

struct Node {
    uint8_t feature, threshold;
    int16_t left, right;
};

static struct Node forest[TREES][INNER];
static uint8_t samples[SAMPLES][FEATURES];

// A negative child is a leaf.
NOINLINE static int32_t predict(const uint8_t *sample) {
    int32_t total = 0;
    for (int tree = 0; tree < TREES; tree++) {
        int at = 0;
        while (at >= 0) {
            const struct Node *node = &forest[tree][at];
            at = sample[node->feature] < node->threshold ? node->left : node->right;
        }
        total -= at;
    }
    return total;
}

static uint32_t work(uint32_t percent) {
    uint32_t seed = 9, checksum = 0;
    for (int tree = 0; tree < TREES; tree++)
        for (int at = 0; at < INNER; at++) {
            int16_t children[2];
            for (int side = 0; side < 2; side++) {
                int child = 2 * at + 1 + side;
                children[side] = child < INNER ? child : -1 - (int)(next_random(&seed) % 100);
            }
            uint8_t feature = next_random(&seed) % FEATURES, threshold = 64 + next_random(&seed) % 128;
            forest[tree][at] = (struct Node){feature, threshold, children[0], children[1]};
        }
    for (uint32_t round = 0; round < 2 * percent; round++)
        for (int i = 0; i < SAMPLES; i++) {
            for (int j = 0; j < FEATURES; j++) samples[i][j] = next_random(&seed);
            checksum = checksum * 7 + predict(samples[i]);
        }
    return checksum;
}
