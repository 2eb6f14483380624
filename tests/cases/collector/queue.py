# A queue keeps no node that has left it: one stale word would keep every later node alive.
class Node(object):
    next: "Node" = None
    label: str = ""

class Queue(object):
    head: Node = None
    tail: Node = None

    def __init__(self: "Queue"):
        self.head = self.tail = Node()

    def put(self: "Queue", label: str):
        self.tail.next = Node()
        self.tail = self.tail.next
        self.tail.label = label

    def take(self: "Queue") -> str:
        self.head = self.head.next
        return self.head.label

def churn(queue: Queue, rounds: int) -> int:
    letters: int = 0
    while rounds > 0:
        queue.put("node " + "0123456789"[rounds % 10])
        letters = letters + len(queue.take())
        rounds = rounds - 1
    return letters

queue: Queue = None
head: Node = None
tail: Node = None
count: int = 0
queue = Queue()
queue.put("first")
print(churn(queue, 60000))
print(churn(queue, 60000))
head = tail = Node()
while count < 200000:
    tail.next = Node()
    tail = tail.next
    if count > 100:
        head = head.next
    count = count + 1
print(head.next is None)
