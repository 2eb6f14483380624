# Counts palindromes and Harshad numbers in every base up to a limit.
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

def reverse(n: int, base: int) -> int:
    result: int = 0
    while n > 0:
        result = result * base + n % base
        n = n // base
    return result

def digit_sum(n: int, base: int) -> int:
    if n == 0:
        return 0
    return n % base + digit_sum(n // base, base)

def survey(limit: int, base: int) -> int:
    found: int = 0
    n: int = 1
    while n <= limit:
        if reverse(n, base) == n:
            found = found + 1000
        if n % digit_sum(n, base) == 0:
            found = found + 1
        n = n + 1
    return found

limit: int = 0
base: int = 0
limit = read_number()
base = read_number()
while base >= 2:
    print(survey(limit, base))
    base = base - 1
