# Maps, filters, reverses and zips linked lists, each time into new nodes.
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

class Node(object):
    value: int = 0
    next: "Node" = None

def cons(value: int, rest: Node) -> Node:
    node: Node = None
    node = Node()
    node.value = value
    node.next = rest
    return node

def reverse(items: Node) -> Node:
    result: Node = None
    while not (items is None):
        result = cons(items.value, result)
        items = items.next
    return result

def scaled(items: Node, factor: int) -> Node:
    head: Node = None
    tail: Node = None
    head = Node()
    tail = head
    while not (items is None):
        tail.next = cons(items.value * factor + 1, None)
        tail = tail.next
        items = items.next
    return head.next

def above(items: Node, floor: int) -> Node:
    if items is None:
        return None
    if items.value > floor:
        return cons(items.value, above(items.next, floor))
    return above(items.next, floor)

def differences(left: Node, right: Node) -> Node:
    result: Node = None
    while not (left is None) and not (right is None):
        result = cons(left.value - right.value, result)
        left = left.next
        right = right.next
    return result

def total(items: Node) -> int:
    sum: int = 0
    while not (items is None):
        sum = sum + items.value
        items = items.next
    return sum

count: int = 0
rounds: int = 0
checksum: int = 0
numbers: Node = None
count = read_number()
rounds = read_number()
while count > 0:
    numbers = cons(count, numbers)
    count = count - 1
while rounds > 0:
    checksum = checksum + total(differences(above(scaled(numbers, rounds), 500), reverse(numbers)))
    rounds = rounds - 1
print(checksum)
