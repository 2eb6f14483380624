/* Sorts a linked list without changing it: each split and merge makes new nodes. */
#include "runtime.h"

typedef struct List { int head; struct List *tail; } List;

static List *cons(int head, List *tail) {
    List *cell = NEW(List, 1);
    cell->head = head;
    cell->tail = tail;
    return cell;
}

static List *merge(List *a, List *b) {
    if (!a) return b;
    if (!b) return a;
    if (a->head <= b->head) return cons(a->head, merge(a->tail, b));
    return cons(b->head, merge(a, b->tail));
}

static List *sort(List *items) {
    List *left = NULL, *right = NULL;
    if (!items || !items->tail) return items;
    while (items) {
        left = cons(items->head, left);
        items = items->tail;
        if (items) {
            right = cons(items->head, right);
            items = items->tail;
        }
    }
    return merge(sort(left), sort(right));
}

int main(void) {
    int count = read_number(), seed = read_number(), checksum = 0;
    List *items = NULL;
    for (; count > 0; count--) items = cons(seed = (seed * 75 + 74) % 65537, items);
    for (items = sort(items); items; items = items->tail)
        checksum = (checksum * 7 + items->head) % 1000003;
    print(checksum);
    return 0;
}
