# Raises a matrix to a power, and finds all shortest paths in the result.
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

def multiply(a: [[int]], b: [[int]], n: int) -> [[int]]:
    product: [[int]] = None
    i: int = 0
    j: int = 0
    k: int = 0
    sum: int = 0
    product = new_table(n, n)
    while i < n:
        j = 0
        while j < n:
            sum = 0
            k = 0
            while k < n:
                sum = sum + a[i][k] * b[k][j]
                k = k + 1
            product[i][j] = sum % 1009
            j = j + 1
        i = i + 1
    return product

def shorten(paths: [[int]], n: int) -> object:
    i: int = 0
    j: int = 0
    k: int = 0
    while k < n:
        i = 0
        while i < n:
            j = 0
            while j < n:
                if paths[i][k] + paths[k][j] < paths[i][j]:
                    paths[i][j] = paths[i][k] + paths[k][j]
                j = j + 1
            i = i + 1
        k = k + 1

n: int = 0
times: int = 0
i: int = 0
j: int = 0
base: [[int]] = None
result: [[int]] = None
row: [int] = None
n = read_number()
times = read_number()
base = new_table(n, n)
while i < n:
    j = 0
    while j < n:
        base[i][j] = (i * i + 3 * j + i * j * j) % 17
        j = j + 1
    i = i + 1
result = base
while times > 1:
    result = multiply(result, base, n)
    times = times - 1
shorten(result, n)
i = 0
for row in result:
    for j in row:
        i = i + j
print(i)
