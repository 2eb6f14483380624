# Counts the elements within a range.

def count(a: [int], b: [int], n: int, k: int) -> int:
    x: int = 0
    r: int = 0
    for x in a:
        if x > k and x < 10 * k:
            r = r + 1
    return r

a: [int] = None
b: [int] = None
n: int = 1000
k: int = 0
total: int = 0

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
    total = total + count(a, b, n, k)
    k = k + 1
for k in b:
    total = total + k
print(total)
