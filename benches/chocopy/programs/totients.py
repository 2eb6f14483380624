# Sums Euler's totients by Euclid's algorithm, and again by factoring.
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

def gcd(a: int, b: int) -> int:
    rest: int = 0
    while b != 0:
        rest = a % b
        a = b
        b = rest
    return a

def by_counting(n: int) -> int:
    count: int = 0
    k: int = 1
    while k <= n:
        if gcd(n, k) == 1:
            count = count + 1
        k = k + 1
    return count

def by_factoring(n: int) -> int:
    result: int = 0
    p: int = 2
    result = n
    while p * p <= n:
        if n % p == 0:
            while n % p == 0:
                n = n // p
            result = result - result // p
        p = p + 1
    if n > 1:
        result = result - result // n
    return result

limit: int = 0
n: int = 1
total: int = 0
limit = read_number()
while n <= limit:
    total = total + by_counting(n)
    n = n + 1
print(total)
total = 0
n = 1
while n <= 12 * limit:
    total = total + by_factoring(n)
    n = n + 1
print(total)
