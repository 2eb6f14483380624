// Table-driven ciphers: a Feistel network with four S-boxes, and rounds of four lookups a word.

#include "guest.h"

enum { ROUNDS = 16, WORDS = 4096 };

static uint32_t boxes[4][256], keys[4 * ROUNDS], data[WORDS];

NOINLINE static void feistel(uint32_t *block) {
    uint32_t left = block[0], right = block[1];
    for (int round = 0; round < ROUNDS; round++) {
        left ^= keys[round];
        uint32_t sum = boxes[0][left >> 24] + boxes[1][left >> 16 & 255];
        uint32_t mixed = right ^ ((sum ^ boxes[2][left >> 8 & 255]) + boxes[3][left & 255]);
        right = left, left = mixed;
    }
    block[0] = right, block[1] = left;
}

static inline uint32_t column(uint32_t a, uint32_t b, uint32_t c, uint32_t d) {
    return boxes[0][a >> 24] ^ boxes[1][b >> 16 & 255] ^ boxes[2][c >> 8 & 255] ^ boxes[3][d & 255];
}

NOINLINE static void substitute(uint32_t *block) {
    uint32_t a = block[0], b = block[1], c = block[2], d = block[3];
    for (const uint32_t *key = keys; key < keys + 4 * ROUNDS; key += 4) {
        uint32_t e = column(a, b, c, d) ^ key[0], f = column(b, c, d, a) ^ key[1];
        uint32_t g = column(c, d, a, b) ^ key[2], h = column(d, a, b, c) ^ key[3];
        a = e, b = f, c = g, d = h;
    }
    block[0] = a, block[1] = b, block[2] = c, block[3] = d;
}

static uint32_t work(uint32_t percent) {
    uint32_t seed = 3;
    for (int i = 0; i < 1024; i++) boxes[i / 256][i % 256] = next_random(&seed);
    for (int i = 0; i < 4 * ROUNDS; i++) keys[i] = next_random(&seed);
    for (uint32_t round = 0; round < 12 * percent; round++) {
        for (int i = 0; i < WORDS; i += 2) data[i] += i, feistel(data + i);
        for (int i = 0; i < WORDS; i += 4) substitute(data + i);
    }
    return data[0] ^ data[WORDS - 1];
}
