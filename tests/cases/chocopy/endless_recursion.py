# As a loop, which the optimizer could make of it, this would never end.
def factorial(n: int) -> int:
    return n * factorial(n - 1)

print(1)
print(factorial(5))
