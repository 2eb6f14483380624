# The sieve of Eratosthenes: counts the primes below a million, and prints the last.

def filled(size: int, value: bool) -> [bool]:
    # ChocoPy has no `[value] * size`, so double the list until it is long enough.
    items: [bool] = None
    items = [value]
    while len(items) < size:
        items = items + items
    return items

def strike_multiples(is_prime: [bool], prime: int, limit: int):
    multiple: int = 0
    multiple = prime * prime
    while multiple < limit:
        is_prime[multiple] = False
        multiple = multiple + prime

limit: int = 1000000
is_prime: [bool] = None
count: int = 0
largest: int = 0
n: int = 2

is_prime = filled(limit, True)
while n < limit:
    if is_prime[n]:
        count = count + 1
        largest = n
        if n <= limit // n:
            strike_multiples(is_prime, n, limit)
    n = n + 1

print(count)
print(largest)
