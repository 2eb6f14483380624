# Edit distances between growing words: strings, lists and tight loops.
def smaller(a: int, b: int) -> int:
    return a if a < b else b

def distance(a: str, b: str) -> int:
    row: [int] = None
    letter: str = ""
    diagonal: int = 0
    above: int = 0
    j: int = 0
    row = [0]
    while len(row) <= len(b):
        row = row + [len(row)]
    for letter in a:
        diagonal = row[0]
        row[0] = diagonal + 1
        j = 0
        while j < len(b):
            above = row[j + 1]
            row[j + 1] = diagonal if letter == b[j] else 1 + smaller(diagonal, smaller(above, row[j]))
            diagonal = above
            j = j + 1
    return row[len(b)]

first: str = ""
second: str = ""
seed: int = 1
total: int = 0
while len(first) < 400:
    seed = seed * 421 % 65521
    first = first + "acgt"[seed % 4]
    second = "acgt"[seed // 4 % 4] + second
    total = total + distance(first, second)
print(total)
