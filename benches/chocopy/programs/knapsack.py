# Fills the tables of the knapsack problem and of the longest common subsequence.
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

def larger(a: int, b: int) -> int:
    return a if a > b else b

def knapsack(weights: [int], values: [int], capacity: int) -> int:
    best: [[int]] = None
    i: int = 1
    w: int = 0
    best = new_table(len(weights) + 1, capacity + 1)
    while i <= len(weights):
        w = 0
        while w <= capacity:
            if weights[i - 1] <= w:
                best[i][w] = larger(best[i - 1][w], best[i - 1][w - weights[i - 1]] + values[i - 1])
            else:
                best[i][w] = best[i - 1][w]
            w = w + 1
        i = i + 1
    return best[len(weights)][capacity]

def common(a: [int], b: [int]) -> int:
    length: [[int]] = None
    i: int = 1
    j: int = 0
    length = new_table(len(a) + 1, len(b) + 1)
    while i <= len(a):
        j = 1
        while j <= len(b):
            if a[i - 1] == b[j - 1]:
                length[i][j] = length[i - 1][j - 1] + 1
            else:
                length[i][j] = larger(length[i - 1][j], length[i][j - 1])
            j = j + 1
        i = i + 1
    return length[len(a)][len(b)]

count: int = 0
i: int = 0
weights: [int] = None
values: [int] = None
count = read_number()
weights = zeros(count)
values = zeros(count)
while i < count:
    weights[i] = 1 + i * i % 23
    values[i] = 1 + i * 11 % 29
    i = i + 1
print(knapsack(weights, values, read_number()))
print(common(weights, values))
