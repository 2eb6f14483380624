# Reads a seed and a number of bytes. It then makes and drops lists and strings of every size at
# random, with at most so many bytes alive, and counts the objects that it finds damaged.
seed: int = 0
budget: int = 0
live: int = 0
damaged: int = 0
lists: [[int]] = None
texts: [str] = None
stamps: [int] = None
slot: int = 0
round: int = 0

def number(line: str) -> int:
    value: int = 0
    digit: int = 0
    letter: str = ""
    for letter in line:
        digit = 0
        while digit < 10 and "0123456789"[digit] != letter:
            digit = digit + 1
        value = value * 10 + digit if digit < 10 else value
    return value

def below(limit: int) -> int:
    global seed
    seed = (seed * 1103515245 + 12345) % 2147483647
    return seed // 7 % limit

# At its last step, half as many elements again are alive.
def repeated(element: int, count: int) -> [int]:
    half: [int] = None
    if count < 2:
        return [element] if count == 1 else []
    half = repeated(element, count // 2)
    return half + half

def size(slot: int) -> int:
    return 4 * len(lists[slot]) + len(texts[slot]) + 20

def drop(slot: int):
    global live
    global damaged
    if len(lists[slot]) > 0 and lists[slot][below(len(lists[slot]))] != stamps[slot]:
        damaged = damaged + 1
    if len(texts[slot]) > 0 and texts[slot][below(len(texts[slot]))] != "abc"[stamps[slot] % 3]:
        damaged = damaged + 1
    live = live - size(slot)
    lists[slot] = []
    texts[slot] = ""
    live = live + size(slot)

def fill(slot: int, bytes: int):
    global live
    text: str = ""
    stamps[slot] = below(1000000)
    if below(2) == 0:
        lists[slot] = repeated(stamps[slot], bytes // 4)
    else:
        text = "abc"[stamps[slot] % 3]
        while 2 * len(text) <= bytes:
            text = text + text
        texts[slot] = text
    live = live + size(slot) - 20

bytes: int = 0
seed = number(input())
budget = number(input())
lists = [[0]]
texts = [""]
stamps = [0]
while len(lists) < 64:
    lists = lists + lists
    texts = texts + texts
    stamps = stamps + stamps
live = 64 * (size(0) + 12) + 24
while round < 400:
    bytes = budget * 3 // 5
    while bytes > 8 and below(4) > 0:
        bytes = bytes // (1 + below(4))
    slot = below(64)
    drop(slot)
    while live + bytes * 3 // 2 + 24 > budget:
        drop(below(64))
    fill(slot, bytes)
    round = round + 1
print(damaged)
