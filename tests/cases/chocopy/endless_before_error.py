# Nothing returns from here, so the return address need not be saved. The stack must still grow.
def descend(n: int):
    descend(n + 1)
    print(None)

print(1)
descend(0)
