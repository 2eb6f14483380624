# Counts keys in a hash table of chains that doubles, and keeps a persistent sorted list.
def read_number() -> int:
    number: int = 0
    digit: int = 0
    c: str = ""
    for c in input():
        digit = 0
        while digit < 10 and "0123456789"[digit] != c:
            digit = digit + 1
        if digit < 10:
            number = 10 * number + digit
    return number

class Entry(object):
    key: int = 0
    count: int = 1
    next: "Entry" = None

class Table(object):
    buckets: [Entry] = None
    size: int = 0

    def clear(self: "Table", width: int) -> object:
        self.buckets = []
        while len(self.buckets) < width:
            self.buckets = self.buckets + [None]

    def link(self: "Table", key: int, count: int) -> object:
        entry: Entry = None
        entry = Entry()
        entry.key = key
        entry.count = count
        entry.next = self.buckets[key % len(self.buckets)]
        self.buckets[key % len(self.buckets)] = entry

    def add(self: "Table", key: int) -> int:
        entry: Entry = None
        old: [Entry] = None
        entry = self.buckets[key % len(self.buckets)]
        while not (entry is None):
            if entry.key == key:
                entry.count = entry.count + 1
                return entry.count
            entry = entry.next
        self.link(key, 1)
        self.size = self.size + 1
        if self.size > 3 * len(self.buckets):
            old = self.buckets
            self.clear(2 * len(old) + 1)
            for entry in old:
                while not (entry is None):
                    self.link(entry.key, entry.count)
                    entry = entry.next
        return 1

def insert(items: Entry, key: int) -> Entry:
    entry: Entry = None
    entry = Entry()
    if items is None or key <= items.key:
        entry.key = key
        entry.next = items
    else:
        entry.key = items.key
        entry.next = insert(items.next, key)
    return entry

count: int = 0
seed: int = 0
total: int = 0
table: Table = None
ordered: Entry = None
count = read_number()
seed = read_number()
table = Table()
table.clear(3)
while count > 0:
    seed = (seed * 75 + 74) % 65537
    total = total + table.add(seed % 5000)
    if count % 25 == 0:
        ordered = insert(ordered, seed)
    count = count - 1
print(total)
print(ordered.next.key)
