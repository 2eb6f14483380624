# Far more garbage than the heap may hold, in cycles, beside a long chain and a wide list that live.
class Node(object):
    number: int = 0
    next: "Node" = None
    payload: [int] = None

def chain(length: int) -> Node:
    head: Node = None
    node: Node = None
    while length > 0:
        node = Node()
        node.number = length
        node.next = head
        head = node
        length = length - 1
    return head

def total(node: Node) -> int:
    sum: int = 0
    while not (node is None):
        sum = sum + node.number
        node = node.next
    return sum

long: Node = None
wide: [Node] = None
block: [int] = None
ring: Node = None
i: int = 0
long = chain(40000)
wide = [None]
block = [1]
while len(wide) < 16384:
    wide = wide + wide
while len(block) < 1024:
    block = block + block
while i < len(wide):
    wide[i] = chain(1)
    i = i + 1
while i > 14000:
    ring = chain(2)
    ring.next.next = ring
    ring.payload = block + [i]
    i = i - 1
print(total(long))
print(ring.next.next.payload[1024])
i = 0
for ring in wide:
    i = i + ring.number
print(i)
