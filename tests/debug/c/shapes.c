/* Values of many types, and a fault three calls deep. */
#include <stdlib.h>

enum colour { RED, GREEN = 5 };
struct point { int x, y; };
struct node { struct point at; enum colour colour; const char *name; struct node *next; };

int grid[2][3] = {{1, 2, 3}, {4, 5, 6}};

static inline int area(struct point *p) { return p->x * p->y; }

__attribute__((noipa)) static int total(struct node *list, int count) {
    int sum = 0;
    for (int i = 0; i < count; i++) {
        sum += area(&list->at);
        list = list->next;
    }
    return sum;
}

int main(void) {
    struct node *tail = malloc(sizeof *tail), head = {{1, 2}, GREEN, "head", tail};
    *tail = (struct node){{3, 4}, RED, "tail", NULL};
    double half = 0.5;
    int both = total(&head, 2);
    return total(&head, 3) + both * half + grid[1][2];
}
