# Spreads heat over a grid, then finds the cheapest way across it and its transpose.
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

def zeros(count: int) -> [int]:
    row: [int] = None
    row = []
    while len(row) < count:
        row = row + [0]
    return row

def new_table(rows: int, columns: int) -> [[int]]:
    table: [[int]] = None
    table = []
    while len(table) < rows:
        table = table + [zeros(columns)]
    return table

def spread(old: [[int]], new: [[int]], size: int) -> object:
    y: int = 1
    x: int = 0
    while y < size - 1:
        x = 1
        while x < size - 1:
            new[y][x] = (old[y - 1][x] + old[y + 1][x] + old[y][x - 1] + old[y][x + 1] + old[y][x]) // 5
            x = x + 1
        y = y + 1

def transpose(grid: [[int]], size: int) -> object:
    y: int = 0
    x: int = 0
    kept: int = 0
    while y < size:
        x = y + 1
        while x < size:
            kept = grid[y][x]
            grid[y][x] = grid[x][y]
            grid[x][y] = kept
            x = x + 1
        y = y + 1

def cheapest(grid: [[int]], cost: [[int]], size: int) -> int:
    y: int = 0
    x: int = 0
    before: int = 0
    while y < size:
        x = 0
        while x < size:
            before = 0
            if y > 0:
                before = cost[y - 1][x]
            if x > 0 and (y == 0 or cost[y][x - 1] < before):
                before = cost[y][x - 1]
            cost[y][x] = before + grid[y][x]
            x = x + 1
        y = y + 1
    return cost[size - 1][size - 1]

size: int = 0
steps: int = 0
i: int = 0
total: int = 0
grid: [[int]] = None
spare: [[int]] = None
other: [[int]] = None
cost: [[int]] = None
size = read_number()
steps = read_number()
grid = new_table(size, size)
spare = new_table(size, size)
cost = new_table(size, size)
while i < size * size:
    grid[i // size][i % size] = i * i % 1000
    i = i + 1
while steps > 0:
    spread(grid, spare, size)
    other = grid
    grid = spare
    spare = other
    transpose(grid, size)
    total = total + cheapest(grid, cost, size)
    steps = steps - 1
print(total)
