/* Searches a graph breadth first, with a linked queue and linked lists of edges. */
#include "runtime.h"

typedef struct Link { int item; struct Link *next; } Link;
typedef struct { Link *first, *last; int size; } Queue;

static void push(Queue *self, int item) {
    Link *link = NEW(Link, 1);
    link->item = item;
    if (!self->first) self->first = link;
    else self->last->next = link;
    self->last = link;
    self->size++;
}

static int pop(Queue *self) {
    int item = self->first->item;
    self->first = self->first->next;
    self->size--;
    return item;
}

static void connect(Link **edges, int source, int target) {
    Link *link = NEW(Link, 1);
    link->item = target;
    link->next = edges[source];
    edges[source] = link;
}

static int distances(Link **edges, int *seen, int count, int start) {
    int total = 0;
    for (int at = 0; at < count; at++) seen[at] = -1;
    Queue *queue = NEW(Queue, 1);
    push(queue, start);
    seen[start] = 0;
    while (queue->size > 0) {
        int at = pop(queue);
        total += seen[at];
        for (Link *edge = edges[at]; edge; edge = edge->next)
            if (seen[edge->item] < 0) {
                seen[edge->item] = seen[at] + 1;
                push(queue, edge->item);
            }
    }
    return total;
}

int main(void) {
    int count = read_number(), starts = read_number(), total = 0;
    int *seen = NEW(int, count);
    Link **edges = NEW(Link *, count);
    for (int i = 0; i < count; i++) {
        connect(edges, i, (i + 1) % count);
        connect(edges, i, (i * 7 + 3) % count);
        connect(edges, i, i * i % count);
    }
    for (; starts > 0; starts--) total += distances(edges, seen, count, starts);
    print(total);
    return 0;
}
