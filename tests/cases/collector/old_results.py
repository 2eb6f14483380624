# What was worked out from a queue's first node is used long afterwards. The node must not be kept.
class Node(object):
    next: "Node" = None
    label: str = ""

def start(count: int) -> Node:
    if count > 1:
        return start(count - 1) if count % 2 == 0 else start(count - 2)
    return Node() if count == 1 else None

def advance(head: Node, other: Node, rounds: int):
    was_missing: bool = False
    was_other: bool = False
    label: str = ""
    was_missing = head is None
    was_other = head is other
    other = None
    if head is None:
        head = Node()
    label = head.label
    while rounds > 0:
        head.next = Node()
        head = head.next
        rounds = rounds - 1
    if was_missing:
        print("missing")
    if not was_other:
        print("another" + label)
    print(head.next is None)

advance(start(7), start(9), 40000)
advance(start(0), start(5), 40000)
