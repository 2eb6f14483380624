# Division rounds down and the remainder takes the divisor's sign, whether or not it is constant.
def both(a: int, b: int):
    print(a // b * 100 + a % b)

n: int = 0
d: int = 0
for n in [-9, -8, -1, 0, 1, 8, 9]:
    for d in [-4, -3, -1, 1, 3, 4]:
        both(n, d)
    print(n // 4 + n % 4 * 10 + n // 3 * 100 + n % -3 * 1000)
print(-2147483647 - 1)
print((-2147483647 - 1) // 7)
