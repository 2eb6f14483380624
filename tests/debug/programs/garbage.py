class Cell(object):
    item: int = 0
    rest: "Cell" = None

def chain(length: int) -> Cell:
    head: Cell = None
    new: Cell = None
    while length > 0:
        new = Cell()
        new.item = length
        new.rest = head
        head = new
        length = length - 1
    return head

kept: Cell = None
text: str = ""
i: int = 0
while i < 30:
    kept = chain(2)
    text = text + "ab"
    i = i + 1
print(len(text))
