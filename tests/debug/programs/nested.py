n: int = 100
unused: int = 200

def outer(depth: int) -> int:
    n: int = 5
    unused: int = 0

    def bump():
        nonlocal n
        n = n + 1

    def peek() -> int:
        global n
        own: int = 0

        def leaf() -> int:
            return n

        return leaf() + own

    def last() -> int:
        print(0)
        return 0

    unused = depth
    if depth == 0:
        return last()
    bump()
    return peek() + outer(depth - 1) + n

print(outer(1))
n = n + 1
unused = unused + n
