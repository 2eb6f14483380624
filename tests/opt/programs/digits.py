# lacks: _str_eq
# lacks: @_chars
# lacks: call @py
def digit(c: str) -> int:
    d: int = 0
    while d < 10:
        if "0123456789"[d] == c:
            return d
        d = d + 1
    return -1

total: int = 0
c: str = ""
for c in input():
    if digit(c) >= 0:
        total = total * 10 + digit(c)
print(total)
