/* Each value of MISTAKE selects one, which shows on the line that bears its number. */
#include <stdlib.h>
#include <string.h>

__attribute__((noipa)) static int at(int *items, int index) { return items[index]; } /* 1 2 */
__attribute__((noipa)) static void touch(int *items) { items[0] = 1; }

int main(void) {
    int *items = malloc(16), *next = malloc(16), local[2];
    touch(items), touch(next), touch(local);
    switch (MISTAKE) {
    case 1: return at(items, 6);
    case 2: free(items); return at(items, 0);
    case 3: if (at(items, 1) == 7) touch(next); break; /* 3 */
    case 4: if (at(local, 1) == 7) touch(next); break; /* 4 */
    case 5: free(items); free(items); break; /* 5 */
    case 6: strcpy((char *)items, "seventeen letters"); break; /* 6 */
    }
    return 0;
}
