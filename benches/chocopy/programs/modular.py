# Finds inverses and square roots modulo a prime in several ways.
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

def power(base: int, exponent: int, modulus: int) -> int:
    result: int = 1
    base = base % modulus
    while exponent > 0:
        if exponent % 2 == 1:
            result = result * base % modulus
        base = base * base % modulus
        exponent = exponent // 2
    return result

def inverse(a: int, modulus: int) -> int:
    b: int = 0
    x: int = 1
    y: int = 0
    q: int = 0
    t: int = 0
    b = modulus
    while b != 0:
        q = a // b
        t = a % b
        a = b
        b = t
        t = x - q * y
        x = y
        y = t
    return x + modulus if x < 0 else x

def root(n: int) -> int:
    x: int = 0
    y: int = 0
    x = n
    y = (x + 1) // 2
    while y < x:
        x = y
        y = (x + n // x) // 2
    return x

def order(a: int, modulus: int) -> int:
    steps: int = 1
    x: int = 0
    x = a
    while x != 1 and steps < 40:
        x = x * a % modulus
        steps = steps + 1
    return steps

prime: int = 0
a: int = 1
agreed: int = 0
checksum: int = 0
prime = read_number()
while a < prime:
    if power(a, prime - 2, prime) == inverse(a, prime):
        agreed = agreed + 1
    checksum = (checksum * 31 + root(a * prime) + order(a, prime)) % prime
    a = a + 1
print(agreed)
print(checksum)
