# Operands go left to right, but an assignment's value comes before its targets.
class Cell(object):
    value: int = 0

counter: int = 0
cell: Cell = None
row: [int] = None
at: int = 0

def note(label: str, value: int) -> int:
    global counter
    counter = counter + 1
    print(label)
    return value

def the_row() -> [int]:
    note("list", 0)
    return row

def the_cell() -> Cell:
    note("object", 0)
    return cell

cell = Cell()
row = [5, 6, 7]
print(counter + note("right", 10) + counter)
the_row()[note("index", 1)] = the_cell().value = note("value", 9)
print(row[1] + cell.value)
at = row[at] = 2
print(row[0] * 100 + row[2])
print(note("a", 0) > 0 and note("skipped", 1) > 0 or note("b", 1) > 0)
print(note("skipped", 1) if note("condition", 0) > 0 else note("else", 2))
