# flags: --disable inline
def total(items: [int]) -> int:  # asm: no bgeu; no j; no sp
    i: int = 0
    result: int = 0
    while i < len(items):
        result = result + items[i]  # asm: lw; no slli; no mv
        i = i + 1
    return result

def scramble(x: int, rounds: int) -> int:
    while rounds > 0:
        x = x * 1103515245 + 12345  # asm: mul; no li
        rounds = rounds - 1
    return x

def pick(items: [int], i: int) -> int:
    return items[i]  # asm: bgeu; call _list_index_oob; no blt; no sp

text: str = ""
numbers: [int] = None
text = input()
numbers = [len(text)] if text == "" else [1, len(text)]
print(total(numbers) + scramble(len(text), len(input())) + pick(numbers, len(text)))
