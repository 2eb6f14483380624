"""Keeps the operands on the machine's stack."""
import sys

INSTRUCTIONS: dict[str, str] = {"+": "add", "-": "sub", "*": "mul"}

depth: int = 0
print(".globl main\nmain:")
for word in sys.stdin.read().split():
    if word not in INSTRUCTIONS:
        print(f"addi sp, sp, -4\nsw a0, 0(sp)\nli a0, {word}")
        depth += 1
    elif depth < 2:
        sys.exit(f"{word} needs two operands")
    else:
        print(f"lw t0, 0(sp)\naddi sp, sp, 4\n{INSTRUCTIONS[word]} a0, t0, a0")
        depth -= 1
print(f"addi sp, sp, {4 * depth}\nret")
