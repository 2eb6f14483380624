# Computes a factorial in limbs of a given base, and divides it down again.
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

def multiply(limbs: [int], used: int, factor: int, base: int) -> int:
    carry: int = 0
    i: int = 0
    while i < used:
        carry = carry + limbs[i] * factor
        limbs[i] = carry % base
        carry = carry // base
        i = i + 1
    while carry > 0:
        limbs[used] = carry % base
        carry = carry // base
        used = used + 1
    return used

def divide(limbs: [int], used: int, divisor: int, base: int) -> int:
    rest: int = 0
    i: int = 0
    i = used - 1
    while i >= 0:
        rest = rest * base + limbs[i]
        limbs[i] = rest // divisor
        rest = rest % divisor
        i = i - 1
    return rest

n: int = 0
base: int = 0
used: int = 1
k: int = 2
rests: int = 0
limbs: [int] = None
n = read_number()
base = read_number()
limbs = zeros(n)
limbs[0] = 1
while k <= n:
    used = multiply(limbs, used, k, base)
    k = k + 1
print(used)
while k > 2:
    rests = rests + divide(limbs, used, k, base)
    if limbs[used - 1] == 0 and used > 1:
        used = used - 1
    k = k - 1
print(rests)
