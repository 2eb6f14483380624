# Arguments that change places, that go on the stack, and that pass through tail calls.
class Adder(object):
    def sum(self: "Adder", a: int, b: int, c: int, d: int, e: int, f: int, g: int, h: int, i: int) -> int:
        return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h + 9 * i

class Reverser(Adder):
    def sum(self: "Reverser", a: int, b: int, c: int, d: int, e: int, f: int, g: int, h: int, i: int) -> int:
        return Adder().sum(i, h, g, f, e, d, c, b, a)

def turn(n: int, a: int, b: int, c: int, d: int, e: int, f: int, g: int, h: int, i: int, j: int) -> int:
    if n == 0:
        return a - b + c * d - e + f * g - h + i * j
    return 1 - turn(n - 1, b, c, d, e, f, g, h, i, j, a)

def even(n: int, a: int, b: int, c: int) -> int:
    return 100 * a + 10 * b + c if n == 0 else odd(n - 1, b, c, a)

def odd(n: int, a: int, b: int, c: int) -> int:
    return 0 if n == 0 else even(n - 1, b, a, c)

adder: Adder = None
one: int = 0
one = len(input()) + 1
for adder in [Adder(), Reverser()]:
    print(adder.sum(one, 2, 3, 4, 5, 6, 7, 8, one + 8))
print(turn(13 * one, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10))
print(even(102 * one, 1, 2, 3))
