# Counts partitions and matrix-chain costs in global tables.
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

ways: [[int]] = None
cost: [[int]] = None
sizes: [int] = None
modulus: int = 1000003

def count_partitions(n: int) -> int:
    total: int = 0
    part: int = 1
    ways[0][0] = 1
    while part <= n:
        total = 0
        while total <= n:
            ways[part][total] = ways[part - 1][total]
            if total >= part:
                ways[part][total] = (ways[part][total] + ways[part][total - part]) % modulus
            total = total + 1
        part = part + 1
    return ways[n][n]

def chain(n: int) -> int:
    span: int = 1
    i: int = 0
    j: int = 0
    k: int = 0
    tried: int = 0
    while span < n:
        i = 0
        while i + span < n:
            j = i + span
            cost[i][j] = 1000000000
            k = i
            while k < j:
                tried = cost[i][k] + cost[k + 1][j] + sizes[i] * sizes[k + 1] * sizes[j + 1]
                if tried < cost[i][j]:
                    cost[i][j] = tried
                k = k + 1
            i = i + 1
        span = span + 1
    return cost[0][n - 1]

n: int = 0
i: int = 0
n = read_number()
ways = new_table(n + 1, n + 1)
print(count_partitions(n))
n = read_number()
cost = new_table(n, n)
sizes = zeros(n + 1)
while i <= n:
    sizes[i] = 5 + i * 37 % 41
    i = i + 1
print(chain(n))
