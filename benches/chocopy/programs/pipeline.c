/* Maps, filters, reverses and zips linked lists, each time into new nodes. */
#include "runtime.h"

typedef struct Node { int value; struct Node *next; } Node;

static Node *cons(int value, Node *rest) {
    Node *node = NEW(Node, 1);
    node->value = value;
    node->next = rest;
    return node;
}

static Node *reverse(Node *items) {
    Node *result = NULL;
    for (; items; items = items->next) result = cons(items->value, result);
    return result;
}

static Node *scaled(Node *items, int factor) {
    Node *head = NEW(Node, 1), *tail = head;
    for (; items; items = items->next) tail = tail->next = cons(items->value * factor + 1, NULL);
    return head->next;
}

static Node *above(Node *items, int floor) {
    if (!items) return NULL;
    if (items->value > floor) return cons(items->value, above(items->next, floor));
    return above(items->next, floor);
}

static Node *differences(Node *left, Node *right) {
    Node *result = NULL;
    for (; left && right; left = left->next, right = right->next)
        result = cons(left->value - right->value, result);
    return result;
}

static int total(Node *items) {
    int sum = 0;
    for (; items; items = items->next) sum += items->value;
    return sum;
}

int main(void) {
    int count = read_number(), rounds = read_number(), checksum = 0;
    Node *numbers = NULL;
    for (; count > 0; count--) numbers = cons(count, numbers);
    for (; rounds > 0; rounds--)
        checksum += total(differences(above(scaled(numbers, rounds), 500), reverse(numbers)));
    print(checksum);
    return 0;
}
