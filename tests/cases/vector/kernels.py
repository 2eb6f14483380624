# Array kernels. The input is the name of the one to run.


# Adds a multiple of one array to another.
def axpy(a: [int], b: [int], n: int, k: int) -> int:
    i: int = 0
    while i < n:
        b[i] = b[i] + k * a[i]
        i = i + 1
    return 0


# Lowers the elements that are above a limit, from the last to the first.
def clamp(a: [int], b: [int], n: int, k: int) -> int:
    i: int = 0
    i = n - 1
    while i >= 0:
        if b[i] > 50 - k:
            b[i] = 50 - k
        i = i - 1
    return 0


# Counts the elements within a range.
def count(a: [int], b: [int], n: int, k: int) -> int:
    x: int = 0
    r: int = 0
    for x in a:
        if x > k and x < 10 * k:
            r = r + 1
    return r


# The sum of absolute differences.
def distance(a: [int], b: [int], n: int, k: int) -> int:
    i: int = 0
    x: int = 0
    r: int = 0
    while i < n:
        x = a[i] - b[i] - k
        r = r + (x if x > 0 else -x)
        i = i + 1
    return r


# A dot product.
def dot(a: [int], b: [int], n: int, k: int) -> int:
    i: int = 0
    r: int = 0
    while i < n:
        r = r + a[i] * b[i]
        i = i + 1
    b[k] = k
    return r


# The spread between the least and the greatest difference.
def extremes(a: [int], b: [int], n: int, k: int) -> int:
    i: int = 0
    x: int = 0
    r: int = 0
    low: int = 0
    high: int = 0
    while i < n:
        x = a[i] - k * b[i]
        if x < low:
            low = x
        if x > high:
            high = x
        i = i + 1
    r = high - low
    return r


# Moves an array down by one place, onto itself.
def shift(a: [int], b: [int], n: int, k: int) -> int:
    i: int = 0
    x: int = 0
    x = b[0]
    while i < n - 1:
        b[i] = b[i + 1]
        i = i + 1
    b[n - 1] = x + k
    return 0


# A three-point stencil.
def smooth(a: [int], b: [int], n: int, k: int) -> int:
    i: int = 0
    i = 1
    while i < n - 1:
        b[i] = (a[i - 1] + 2 * a[i] + a[i + 1] + k) // 4
        i = i + 1
    return 0


def run(name: str, a: [int], b: [int], n: int, k: int) -> int:
    if name == "axpy\n":
        return axpy(a, b, n, k)
    if name == "clamp\n":
        return clamp(a, b, n, k)
    if name == "count\n":
        return count(a, b, n, k)
    if name == "distance\n":
        return distance(a, b, n, k)
    if name == "dot\n":
        return dot(a, b, n, k)
    if name == "extremes\n":
        return extremes(a, b, n, k)
    if name == "shift\n":
        return shift(a, b, n, k)
    return smooth(a, b, n, k)


kernel: str = ""
a: [int] = None
b: [int] = None
n: int = 1000
k: int = 0
total: int = 0

kernel = input()
a = [0]
while len(a) < n:
    a = a + a
b = a + a
while k < n:
    a[k] = k * 37 % 501 - 200
    b[k] = k * 11 % 97
    k = k + 1
k = 0
while k < 40:
    total = total + run(kernel, a, b, n, k)
    k = k + 1
for k in b:
    total = total + k
print(total)
