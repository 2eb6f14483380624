"""Works the sum out at compile time."""
import operator
import sys
from collections.abc import Callable

OPERATORS: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
}

stack: list[int] = []
for word in sys.stdin.read().split():
    if word not in OPERATORS:
        stack.append(int(word))
    elif len(stack) < 2:
        sys.exit(f"{word} needs two operands")
    else:
        stack[-2:] = [OPERATORS[word](*stack[-2:])]
print(f".globl main\nmain: li a0, {stack[-1]}\nret")
