/* picolibc: formatted output, the heap, constructors and thread-local variables. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

__thread int initialized = 5;
__thread long long zeroed;
static int order;

__attribute__((constructor(200))) static void second(void) { order = order * 10 + 2; }
__attribute__((constructor(101))) static void first(void) { order = order * 10 + 1; }

static int compare(const void *a, const void *b) { return *(const char *)a - *(const char *)b; }

int main(void) {
    char *text = strdup("toolchain");
    qsort(text, strlen(text), 1, compare);
    strtol("9999999999999999999999", NULL, 10);
    zeroed += initialized;
    printf("%s %d %lld %d %.3f\n", text, order, zeroed << 33, errno == ERANGE, 2.0 / 3);
    return 7;
}
