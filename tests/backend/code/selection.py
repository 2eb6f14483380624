def show(x: int, y: int):
    print(x + 2047)  # asm: addi; no li
    print(x == 5)  # asm: xori; no li
    print(x <= 9)  # asm: slti; no xori
    if x >= 1:  # asm: no li; no slt; no slti
        print(y)
    if x < y:  # asm: no slt
        print(x)

show(len(input()) - len(input()), len(input()) - len(input()))
