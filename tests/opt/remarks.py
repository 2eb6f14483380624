def unused(items: [int]) -> int:
    return items[0]

class Point(object):
    x: int = 0

def at(items: [int], i: int) -> int:
    if i < len(items):
        return items[i]  # bounds check kept: the index may be negative
    return 0

def fibonacci(n: int) -> int:
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)  # recursion turned into a loop

def total(items: [int]) -> int:
    i: int = 0
    sum: int = 0
    while i < len(items):  # loop vectorized
        sum = sum + items[i]  # bounds check removed
        i = i + 1
    return sum

def show(items: [int]):
    item: int = 0
    for item in items:  # loop not vectorized: a check in it depends on the data
        print(100 // item)  # check for zero left to a rare path

n: int = 0
point: Point = None
numbers: [int] = None
n = len(input()) - 2
point = Point()  # allocation removed
point.x = n // 3  # rounding down costs extra: the dividend may be negative
numbers = []
while len(numbers) < n:
    numbers = numbers + [point.x]  # all appends made at once
print(at(numbers, len(input()) - 5))  # call inlined
print(fibonacci(total(numbers)))  # call not inlined: the function is recursive
show(numbers)
