# Integers that equal addresses on the heap neither keep a queue alive nor change when it moves.
class Link(object):
    next: "Link" = None
    number: int = 0

def advance(head: Link, decoy: int) -> Link:
    head.next = Link()
    head.next.number = decoy
    return head.next

decoys: [int] = None
head: Link = None
decoy: int = 0
total: int = 0
count: int = 0
decoys = []
while len(decoys) < 256:
    decoys = decoys + [65536 + 1024 * len(decoys)]
head = Link()
while count < 200:
    for decoy in decoys:
        head = advance(head, decoy)
        total = (total + head.number - decoy) * 3
    count = count + 1
for decoy in decoys:
    total = total + decoy
print(total)
