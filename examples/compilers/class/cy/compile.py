"""Keeps the operands in registers. It has two faults, for the tests to find."""
import sys

INSTRUCTIONS: dict[str, str] = {"+": "add", "-": "sub", "*": "mul"}

depth: int = 0
print(".globl main\nmain:")
for word in sys.stdin.read().split():
    if word in INSTRUCTIONS:
        depth -= 1
        print(f"{INSTRUCTIONS[word]} a{depth - 1}, a{depth}, a{depth - 1}")
    else:
        print(f"li a{depth}, {word}")
        depth += 1
print("ret")
