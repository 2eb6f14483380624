# Attributes, globals and captured variables grow in place too, and no callee can tell.
class Bag(object):
    items: [int] = None
    text: str = ""
    kept: [int] = None

    def __init__(self: "Bag"):
        self.items = []

    def add(self: "Bag", item: int) -> int:
        self.items = self.items + [item]
        self.text = self.text + "ab"
        return item

    def keep(self: "Bag") -> int:
        self.kept = self.items
        return 1

    def overwrite(self: "Bag") -> int:
        self.add(0)
        self.items[0] = self.items[0] + 100
        return 0

    def nest(self: "Bag", depth: int) -> int:
        if depth > 0:
            self.items = self.items + [self.nest(depth - 1)]
        return depth

    def size_before(self: "Bag", depth: int) -> int:
        size: int = 0
        size = len(self.items)
        if depth == 0:
            return self.add(7)
        if self.size_before(depth - 1) > 0:
            return size
        return 0

    def show(self: "Bag"):
        print(len(self.items) * 1000 + self.items[len(self.items) - 1])

bag: Bag = None
other: Bag = None
log: str = ""
before: str = ""
n: int = 0

def swap() -> int:
    global bag
    bag = other
    return 9

def note(text: str) -> str:
    global log
    log = log + text
    return text

def closure() -> int:
    items: [int] = None
    seen: [int] = None
    def look():
        nonlocal seen
        seen = items
    items = []
    while len(items) < 9:
        items = items + [1]
        if len(items) == 5:
            look()
    return len(seen)

bag = Bag()
other = Bag()
while n < 20000:
    bag.add(n)
    note("xy")
    n = n + 1
print(len(bag.text) + len(log))
bag.items = bag.items + [bag.keep()]
print(len(bag.kept))
bag.add(2)
print(bag.items[bag.overwrite()])
bag.nest(3)
bag.show()
print(bag.size_before(3))
n = 0
for n in bag.items:
    if n == 5:
        bag.add(6)
bag.show()
other.kept = other.items
bag.items = bag.items + [swap()]
other.show()
print(len(other.kept))
log = log + note("lost") + "!"
before = log
note("?")
print(len(before) * 10 + len(log))
print(log == log + note("z"))
print(closure())
