# One list holds more objects with references than the collector's mark stack has room for.
class Cell(object):
    text: str = ""

def cells(count: int) -> [Cell]:
    cell: Cell = None
    if count > 1:
        return cells(count // 2) + cells(count - count // 2)
    cell = Cell()
    cell.text = "a" + "bc"[count]
    return [cell]

all: [Cell] = None
cell: Cell = None
round: int = 0
letters: int = 0
all = cells(6000)
while round < 4:
    for cell in all:
        cell.text = cell.text + "d"
    round = round + 1
for cell in all:
    if cell.text == "acdddd":
        letters = letters + len(cell.text)
print(letters)
