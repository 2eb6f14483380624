# lacks: slot
# lacks: call @py
# lacks: store
def power(base: int, exponent: int) -> int:
    result: int = 1

    def multiply(left: int) -> int:
        nonlocal result
        if left <= 0:
            return result
        result = result * base
        return multiply(left - 1)

    return multiply(exponent)

print(power(len(input()), len(input())))
