// An LZ77 matcher: hash chains, byte comparisons and branches that cannot be predicted.

#include "guest.h"

enum { SIZE = 1 << 17, WINDOW = 1 << 14, HASH_BITS = 13, MAX_MATCH = 64, MAX_CHAIN = 12 };

static uint8_t text[SIZE + MAX_MATCH];
static int32_t head[1 << HASH_BITS], previous[WINDOW];

static void write_text(uint32_t seed) {
    for (int at = 0; at < SIZE;) {
        uint32_t word = next_random(&seed) % 700 + 1;
        for (int length = word % 7 + 2; length-- && at < SIZE;) text[at++] = 'a' + next_random(&word) % 19;
        if (at < SIZE) text[at++] = ' ';
    }
}

static inline uint32_t hash_at(int at) {
    return (text[at] | text[at + 1] << 8 | text[at + 2] << 16) * 2654435761u >> (32 - HASH_BITS);
}

static inline int insert(int at) {
    uint32_t hash = hash_at(at);
    int candidate = previous[at % WINDOW] = head[hash];
    head[hash] = at;
    return candidate;
}

NOINLINE static uint32_t compress(void) {
    uint32_t checksum = 0;
    for (int i = 0; i < 1 << HASH_BITS; i++) head[i] = -WINDOW;
    for (int at = 0; at < SIZE;) {
        int best = 0, distance = 0, candidate = insert(at);
        for (int tries = MAX_CHAIN; tries-- && at - candidate < WINDOW; candidate = previous[candidate % WINDOW]) {
            int length = 0;
            while (length < MAX_MATCH && text[candidate + length] == text[at + length]) length++;
            if (length > best) best = length, distance = at - candidate;
        }
        checksum = checksum * 31 + (best < 3 ? text[at] : distance << 8 | best);
        for (at++; best >= 3 && --best && at < SIZE;) insert(at++);
    }
    return checksum;
}

static uint32_t work(uint32_t percent) {
    uint32_t checksum = 0;
    for (uint32_t round = 0; round < percent; round++) {
        if (round % 10 == 0) write_text(round + 1);
        checksum += compress();
    }
    return checksum;
}
