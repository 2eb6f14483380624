# Sums divisors, counts coins and solves the Josephus problem, from globals and lists.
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

step: int = 0
coins: [int] = None

def divisor_sum(n: int) -> int:
    d: int = 1
    total: int = 0
    while d <= n // d:
        if n % d == 0:
            total = total + d + n // d
        d = d + 1
    return total

def change(amount: int) -> int:
    coin: int = 0
    count: int = 0
    for coin in coins:
        count = count + amount // coin
        amount = amount % coin
    return count

def survivor(n: int) -> int:
    at: int = 0
    size: int = 2
    while size <= n:
        at = (at + step) % size
        size = size + 1
    return at

def collatz(n: int) -> int:
    steps: int = 0
    while n != 1:
        n = n // 2 if n % 2 == 0 else 3 * n + 1
        steps = steps + 1
    return steps

n: int = 0
total: int = 0
n = read_number()
step = read_number()
coins = [200, 100, 50, 20, 10, step, 2, 1]
while n > 0:
    total = total + divisor_sum(n * 3) + change(n * 11) + survivor(n // 8) + collatz(n % 20 + 1)
    n = n - 1
print(total)
