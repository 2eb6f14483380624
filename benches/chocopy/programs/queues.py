# Searches a graph breadth first, with a linked queue and linked lists of edges.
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

def zeros(count: int) -> [int]:
    row: [int] = None
    row = []
    while len(row) < count:
        row = row + [0]
    return row

class Link(object):
    item: int = 0
    next: "Link" = None

class Queue(object):
    first: Link = None
    last: Link = None
    size: int = 0

    def push(self: "Queue", item: int) -> object:
        link: Link = None
        link = Link()
        link.item = item
        if self.first is None:
            self.first = link
        else:
            self.last.next = link
        self.last = link
        self.size = self.size + 1

    def pop(self: "Queue") -> int:
        item: int = 0
        item = self.first.item
        self.first = self.first.next
        self.size = self.size - 1
        return item

def connect(edges: [Link], source: int, target: int) -> object:
    link: Link = None
    link = Link()
    link.item = target
    link.next = edges[source]
    edges[source] = link

def distances(edges: [Link], seen: [int], start: int) -> int:
    queue: Queue = None
    edge: Link = None
    total: int = 0
    at: int = 0
    while at < len(seen):
        seen[at] = -1
        at = at + 1
    queue = Queue()
    queue.push(start)
    seen[start] = 0
    while queue.size > 0:
        at = queue.pop()
        total = total + seen[at]
        edge = edges[at]
        while not (edge is None):
            if seen[edge.item] < 0:
                seen[edge.item] = seen[at] + 1
                queue.push(edge.item)
            edge = edge.next
    return total

count: int = 0
starts: int = 0
i: int = 0
total: int = 0
edges: [Link] = None
seen: [int] = None
count = read_number()
starts = read_number()
seen = zeros(count)
edges = []
while len(edges) < count:
    edges = edges + [None]
while i < count:
    connect(edges, i, (i + 1) % count)
    connect(edges, i, (i * 7 + 3) % count)
    connect(edges, i, i * i % count)
    i = i + 1
while starts > 0:
    total = total + distances(edges, seen, starts)
    starts = starts - 1
print(total)
