# Moves an array down by one place, onto itself.

def shift(a: [int], b: [int], n: int, k: int) -> int:
    i: int = 0
    x: int = 0
    r: int = 0
    x = b[0]
    i = 0
    while i < n - 1:
        b[i] = b[i + 1]
        i = i + 1
    b[n - 1] = x + k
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
    total = total + shift(a, b, n, k)
    k = k + 1
for k in b:
    total = total + k
print(total)
