class Cell(object):
    value: int = 0
    next: "Cell" = None

def churn(rounds: int, held: Cell) -> int:
    junk: Cell = None
    while rounds > 0:
        junk = Cell()
        junk.next = held
        rounds = rounds - 1
    return held.value

def work() -> int:
    mine: Cell = None
    mine = Cell()
    mine.value = 3
    return churn(3, mine) + churn(2, mine) + mine.value

kept: Cell = None
kept = Cell()
kept = Cell()
kept.value = 1
print(work())
kept.value = 2
print(work())
kept = None
