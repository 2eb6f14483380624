# Nested functions: variables passed by value, shared through a frame, and both under recursion.
level: int = 100

def sums(depth: int) -> int:
    total: int = 0
    step: int = 1

    def add():
        nonlocal total
        total = total + step * depth

    def twice():
        def again():
            add()
        add()
        again()

    twice()
    step = 10
    if depth > 1:
        total = total + sums(depth - 1)
    twice()
    return total

def many(a: int, b: str, c: [int], d: bool, level: int) -> str:
    def describe() -> str:
        return b if d and c[a] == level else "no"

    def bypass() -> int:
        global level
        def inner() -> int:
            return level
        return inner()

    print(describe())
    a = 1
    print(bypass())
    return describe()

print(sums(3))
print(many(0, "yes", [7, 8], True, 8))
