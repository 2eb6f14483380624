// Calls through pointers: a heap sort with a comparison function, and a fold with several steps.

#include "guest.h"

enum { COUNT = 10000 };

typedef int Compare(const uint32_t *, const uint32_t *);
typedef uint32_t Step(uint32_t, uint32_t);

static int ascending(const uint32_t *a, const uint32_t *b) { return (*a > *b) - (*a < *b); }
static int descending(const uint32_t *a, const uint32_t *b) { return (*a < *b) - (*a > *b); }
static uint32_t add(uint32_t total, uint32_t item) { return total + item; }
static uint32_t toggle(uint32_t total, uint32_t item) { return total ^ item; }
static uint32_t scale(uint32_t total, uint32_t item) { return total * 33 + item; }
static uint32_t halve(uint32_t total, uint32_t item) { return total / 2 + item; }

static NOINLINE void sift(uint32_t *items, int at, int count, Compare *compare) {
    for (int child; (child = 2 * at + 1) < count; at = child) {
        if (child + 1 < count && compare(&items[child], &items[child + 1]) < 0) child++;
        if (compare(&items[at], &items[child]) >= 0) return;
        uint32_t item = items[at];
        items[at] = items[child];
        items[child] = item;
    }
}

static NOINLINE void sort(uint32_t *items, int count, Compare *compare) {
    for (int at = count / 2; at--;) sift(items, at, count, compare);
    while (--count > 0) {
        uint32_t item = items[0];
        items[0] = items[count];
        items[count] = item;
        sift(items, 0, count, compare);
    }
}

static NOINLINE uint32_t fold(const uint32_t *items, uint32_t total, Step *step) {
    for (int i = 0; i < COUNT; i++) total = step(total, items[i]);
    return total;
}

static uint32_t work(uint32_t percent) {
    static uint32_t items[COUNT];
    Step *steps[] = {add, toggle, scale, halve};
    uint32_t checksum = 0, seed = 1;
    for (uint32_t round = 0; round < percent; round++) {
        for (int i = 0; i < COUNT; i++) items[i] = next_random(&seed);
        sort(items, COUNT, round % 2 ? ascending : descending);
        for (int pass = 0; pass < 40; pass++) checksum = fold(items, checksum, steps[pass % 4]);
    }
    return checksum;
}
