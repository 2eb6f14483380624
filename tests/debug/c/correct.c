/* Correct C that a careless checker would object to. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KEEP __attribute__((noinline))

struct flags { unsigned low : 3, middle : 9; int high : 7; };
struct padded { char tag; int value; short small; };

KEEP static void fill(struct flags *f, int n) { f->middle = n; f->high = -n; }
KEEP static struct padded pad(int n) { struct padded p; p.tag = 'x'; p.value = n; p.small = 2; return p; }
KEEP static int unpad(struct padded p) { return p.tag + p.value + p.small; }

/* The loop may reach every array through its distance from one of them. */
KEEP static void add(int *sum, const int *a, const int *b, int n) {
    for (int i = 0; i < n; i++) sum[i] = a[i] + b[i];
}

static int compare(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }

KEEP static int total(int count, ...) {
    va_list list;
    int sum = 0;
    va_start(list, count);
    while (count--) sum += va_arg(list, int);
    va_end(list);
    return sum;
}

static jmp_buf landing;
KEEP static int dive(int depth) {
    if (depth == 0) longjmp(landing, 7);
    return depth < 0 ? 0 : dive(depth - 1) * 3 + depth;
}

KEEP static int squares(int n) {
    int all[n], sum = 0;
    for (int i = 0; i < n; i++) all[i] = i * i;
    while (n--) sum += all[n];
    return sum;
}

KEEP static void *obtain(size_t size) { return malloc(size); }
KEEP static void release(void *block) { free(block); }

int main(void) {
    struct flags on_stack, *on_heap = obtain(sizeof *on_heap);
    fill(&on_stack, 5), fill(on_heap, 6);
    printf("%d %d %d\n", on_stack.middle, on_heap->high, unpad(pad(3)));
    release(on_heap);

    int *a = malloc(400), *b = calloc(100, 4), *sum = NULL;
    for (int i = 0; i < 100; i++) a[i] = i * 37 % 101;
    for (int n = 10; n <= 100; n += 10) add(sum = realloc(sum, n * 4), a, b, n);
    qsort(sum, 100, 4, compare);
    printf("%d %d %d\n", sum[99], total(3, 1, 2, 3), squares(9));
    free(a), free(b), free(sum);

    for (int length = 0; length < 24; length++) {
        char *text = malloc(length + 1), local[32];
        memset(text, 'a', length), text[length] = 0;
        char *copy = strdup(strcpy(local, text));
        printf("%d", strcmp(copy, text) + !strchr(copy, 'z') + (strlen(local) == length));
        memmove(copy, text + length / 2, length - length / 2);
        free(text), free(copy);
    }

    volatile long long big = 1LL << 50;
    volatile double real = 2.5;
    printf("\n%lld %.2f\n", big / 12345 % 1000, real * real / 3);
    int thrown = setjmp(landing);
    if (!thrown) dive(5);
    printf("%d\n", thrown);
    return 0;
}
