/* Counts keys in a hash table of chains that doubles, and keeps a persistent sorted list. */
#include "runtime.h"

typedef struct Entry { int key, count; struct Entry *next; } Entry;
typedef struct { Entry **buckets; int width, size; } Table;

static void clear(Table *self, int width) {
    self->buckets = NEW(Entry *, width);
    self->width = width;
}

static void link(Table *self, int key, int count) {
    Entry *entry = NEW(Entry, 1);
    *entry = (Entry){key, count, self->buckets[key % self->width]};
    self->buckets[key % self->width] = entry;
}

static int add(Table *self, int key) {
    for (Entry *entry = self->buckets[key % self->width]; entry; entry = entry->next)
        if (entry->key == key) return ++entry->count;
    link(self, key, 1);
    if (++self->size > 3 * self->width) {
        Table old = *self;
        clear(self, 2 * old.width + 1);
        for (int i = 0; i < old.width; i++)
            for (Entry *entry = old.buckets[i]; entry; entry = entry->next) link(self, entry->key, entry->count);
    }
    return 1;
}

static Entry *insert(Entry *items, int key) {
    Entry *entry = NEW(Entry, 1);
    entry->count = 1;
    if (!items || key <= items->key) {
        entry->key = key;
        entry->next = items;
    } else {
        entry->key = items->key;
        entry->next = insert(items->next, key);
    }
    return entry;
}

int main(void) {
    int count = read_number(), seed = read_number(), total = 0;
    Table *table = NEW(Table, 1);
    Entry *ordered = NULL;
    clear(table, 3);
    for (; count > 0; count--) {
        seed = (seed * 75 + 74) % 65537;
        total += add(table, seed % 5000);
        if (count % 25 == 0) ordered = insert(ordered, seed);
    }
    print(total);
    print(ordered->next->key);
    return 0;
}
