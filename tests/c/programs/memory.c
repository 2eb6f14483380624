#include "exercise.h"

enum { SLOTS = 64, AREA = 200 };

static struct { unsigned char *bytes; unsigned size; } blocks[SLOTS];

static int sign(int number) { return (number > 0) - (number < 0); }

static unsigned hash(const unsigned char *bytes, unsigned size) {
    unsigned sum = 0;
    while (size--) sum = sum * 31 + *bytes++;
    return sum;
}

/* Blocks that overlapped, or a list that was damaged, would change what the blocks hold. */
static void heap(void) {
    int slot = below(SLOTS), action = below(4);
    unsigned size = 1 + below(below(4) ? 100 : below(30) ? 2000 : 100000), kept = 0;
    unsigned char *old = blocks[slot].bytes, *bytes;
    printf("%x ", hash(old, blocks[slot].size));
    if (action < 2) {
        kept = size < blocks[slot].size ? size : blocks[slot].size;
        bytes = realloc(old, size);
    } else {
        free(old);
        kept = action == 2 ? size : 0;
        bytes = action == 2 ? calloc(size, 1) : malloc(size);
    }
    printf("%x %d\n", hash(bytes, kept), (int)((size_t)bytes % 16));
    blocks[slot].bytes = memset(bytes, next(), size);
    blocks[slot].size = size;
    for (int count = 0; count < 4; count++) {
        unsigned place = below(size);
        bytes[place] = next();
    }
}

static void bytes(void) {
    static _Alignas(16) unsigned char one[AREA], other[AREA];
    for (int index = 0; index < AREA; index++) one[index] = other[index] = next();
    int step = below(2) ? 1 : 4, to = below(16) * step, from = below(16) * step;
    int size = below(below(2) ? 8 : 32) * step;
    other[below(AREA)]++;
    printf("%d ", sign(memcmp(one + to, other + to, size)));
    printf("%d ", memmove(one + to, one + from, size) == one + to);
    printf("%d ", memcpy(other + to, one + from, size) == other + to);
    printf("%d ", memset(one + to + 3, from - 300, size / 2) == one + to + 3);
    printf("%x %x\n", hash(one, AREA), hash(other, AREA));
}

static void strings(void) {
    static const char *const words[] = {"", "a", "ab", "abc", "abd", "\xff", " -12x", "+7", "b"};
    const char *first = PICK(words), *second = PICK(words), *found = strchr(first, second[0]);
    char text[24];
    memset(text, '.', sizeof text);
    printf("%d %d ", sign(strcmp(first, second)), sign(strncmp(first, second, below(4))));
    printf("%d %d %s ", (int)strlen(first), atoi(first), found ? found : "none");
    printf("%s ", strcat(strcpy(text, first), second));
    printf("%x\n", hash((unsigned char *)strncpy(text, second, below(8)), sizeof text));
}

static void round_of_exercise(void) {
    heap();
    bytes();
    strings();
}
