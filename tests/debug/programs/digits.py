calls: int = 0

def reverse(number: int, base: int) -> int:
    global calls
    result: int = 0
    digit: int = 0
    calls = calls + 1
    while number > 0:
        digit = number % base
        result = result * base + digit
        number = number // base
    return result

def climb(start: int, rounds: int) -> int:
    mirror: int = 0
    if rounds == 0:
        return start
    mirror = reverse(start, 10)
    print(mirror)
    return climb(start + mirror, rounds - 1) + rounds

print(climb(1907, 3))
print(calls)
