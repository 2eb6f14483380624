# Sorts a linked list without changing it: each split and merge makes new nodes.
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

class List(object):
    head: int = 0
    tail: "List" = None

def cons(head: int, tail: List) -> List:
    cell: List = None
    cell = List()
    cell.head = head
    cell.tail = tail
    return cell

def merge(a: List, b: List) -> List:
    if a is None:
        return b
    if b is None:
        return a
    if a.head <= b.head:
        return cons(a.head, merge(a.tail, b))
    return cons(b.head, merge(a, b.tail))

def sort(items: List) -> List:
    left: List = None
    right: List = None
    if items is None or items.tail is None:
        return items
    while not (items is None):
        left = cons(items.head, left)
        items = items.tail
        if not (items is None):
            right = cons(items.head, right)
            items = items.tail
    return merge(sort(left), sort(right))

count: int = 0
seed: int = 0
checksum: int = 0
items: List = None
count = read_number()
seed = read_number()
while count > 0:
    seed = (seed * 75 + 74) % 65537
    items = cons(seed, items)
    count = count - 1
items = sort(items)
while not (items is None):
    checksum = (checksum * 7 + items.head) % 1000003
    items = items.tail
print(checksum)
