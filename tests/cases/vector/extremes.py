# The spread between the least and the greatest difference.

def extremes(a: [int], b: [int], n: int, k: int) -> int:
    i: int = 0
    x: int = 0
    r: int = 0
    low: int = 0
    high: int = 0
    i = 0
    while i < n:
        x = a[i] - k * b[i]
        if x < low:
            low = x
        if x > high:
            high = x
        i = i + 1
    r = high - low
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
    total = total + extremes(a, b, n, k)
    k = k + 1
for k in b:
    total = total + k
print(total)
