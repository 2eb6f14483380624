/* Small data, local statics, a variable-length array and computed gotos. */
#include "host.h"

static short seed = 7;
char label[] = "sorted";

static int next(void) {
    static int calls;
    return seed = (seed * 75 + ++calls) % 257;
}

static void sort(int *items, int count) {
    for (int i = 1; i < count; i++)
        for (int j = i; j > 0 && items[j - 1] > items[j]; j--) {
            int held = items[j];
            items[j] = items[j - 1];
            items[j - 1] = held;
        }
}

int main(void) {
    static void *const parity[] = {&&even, &&odd};
    int count = 8 + next() % 5, items[count];
    for (int i = 0; i < count; i++) items[i] = next();
    sort(items, count);
    print(label);
    for (int i = 0; i < count; i++) print_number(items[i]);
    goto *parity[items[0] & 1];
even:
    return 2;
odd:
    return 3;
}
