# Adds fractions in lowest terms, and expands each as a continued fraction and in a base.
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

class Fraction(object):
    top: int = 0
    bottom: int = 1

def gcd(a: int, b: int) -> int:
    if b == 0:
        return a
    return gcd(b, a % b)

def reduced(top: int, bottom: int) -> Fraction:
    f: Fraction = None
    g: int = 0
    g = gcd(top, bottom)
    f = Fraction()
    f.top = top // g
    f.bottom = bottom // g
    return f

def quotients(f: Fraction) -> int:
    a: int = 0
    b: int = 0
    t: int = 0
    total: int = 0
    a = f.top
    b = f.bottom
    while b > 0:
        total = total + a // b
        t = a % b
        a = b
        b = t
    return total

def digits(f: Fraction, base: int) -> int:
    rest: int = 0
    total: int = 0
    count: int = 0
    rest = f.top % f.bottom
    while rest != 0 and count < 12:
        total = total + rest * base // f.bottom
        rest = rest * base % f.bottom
        count = count + 1
    return total

limit: int = 0
base: int = 0
p: int = 1
q: int = 0
checksum: int = 0
f: Fraction = None
limit = read_number()
base = read_number()
while p <= limit:
    q = p + 1
    while q <= limit:
        f = reduced(p + q, p * q)
        checksum = checksum + quotients(f) + digits(f, base)
        q = q + 1
    p = p + 1
print(checksum)
