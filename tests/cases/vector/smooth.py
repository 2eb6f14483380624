# A three-point stencil.

def smooth(a: [int], b: [int], n: int, k: int) -> int:
    i: int = 0
    r: int = 0
    i = 1
    while i < n - 1:
        b[i] = (a[i - 1] + 2 * a[i] + a[i + 1] + k) // 4
        i = i + 1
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
    total = total + smooth(a, b, n, k)
    k = k + 1
for k in b:
    total = total + k
print(total)
