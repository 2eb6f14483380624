# Concatenation at every pair of lengths, which covers each alignment and each entry to the copy loop.
def prefix(text: str, count: int) -> str:
    result: str = ""
    while len(result) < count:
        result = result + text[len(result)]
    return result

def numbers(first: int, count: int) -> [int]:
    result: [int] = None
    result = []
    while len(result) < count:
        result = result + [first + len(result)]
    return result

LOWER: str = "abcdefghijklmnopqrstuvwxyz"
UPPER: str = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
m: int = 0
n: int = 0
i: int = 0
right: int = 0
text: str = ""
both: [int] = None
while m < 19:
    n = 0
    while n < 19:
        text = prefix(LOWER, m) + prefix(UPPER, n)
        both = numbers(0, m) + numbers(m, n)
        i = 0
        while i < len(text) and text[i] == (LOWER[i] if i < m else UPPER[i - m]) and both[i] == i:
            i = i + 1
        if i == m + n and len(both) == i:
            right = right + 1
        n = n + 1
    m = m + 1
print(right)
print(text)
print(prefix(LOWER, 1) == "a")
print(prefix(LOWER, 3) == "abc")
print(prefix(LOWER, 3) == "abd")
print(prefix(LOWER, 0) == prefix(UPPER, 0))
print("tab\t\"quoted\" back\\slash")
