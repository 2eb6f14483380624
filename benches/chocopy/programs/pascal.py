# Builds Pascal's triangle and a table of edit distances a row at a time, by appending.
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

def triangle(height: int) -> [[int]]:
    rows: [[int]] = None
    row: [int] = None
    i: int = 1
    j: int = 0
    rows = [[1]]
    while i < height:
        row = [1]
        j = 1
        while j < i:
            row = row + [(rows[i - 1][j - 1] + rows[i - 1][j]) % 1000]
            j = j + 1
        row = row + [1]
        rows = rows + [row]
        i = i + 1
    return rows

def smallest(a: int, b: int, c: int) -> int:
    if b < a:
        a = b
    return c if c < a else a

def distance(a: [int], b: [int]) -> int:
    table: [[int]] = None
    row: [int] = None
    i: int = 0
    j: int = 0
    table = []
    while i <= len(a):
        row = []
        j = 0
        while j <= len(b):
            row = row + [i + j]
            j = j + 1
        table = table + [row]
        i = i + 1
    i = 1
    while i <= len(a):
        j = 1
        while j <= len(b):
            table[i][j] = smallest(table[i - 1][j] + 1, table[i][j - 1] + 1, table[i - 1][j - 1] + (0 if a[i - 1] == b[j - 1] else 1))
            j = j + 1
        i = i + 1
    return table[len(a)][len(b)]

rows: [[int]] = None
rows = triangle(read_number())
print(distance(rows[len(rows) - 1], rows[read_number()]))
