# The variables of a call that has returned, or was inlined, keep nothing alive. Nor does an old
# value that is about to be overwritten. Any two of these lists would not fit.
def zeros(count: int) -> [int]:
    half: [int] = None
    if count == 1:
        return [0]
    half = zeros(count // 2)
    return half + half

def measure() -> int:
    shared: [int] = None

    def fill(depth: int):
        nonlocal shared
        if depth > 0:
            fill(depth - 1)
            fill(depth - 2)
        elif shared is None:
            shared = zeros(32768)

    fill(3)
    return len(shared)

kept: [int] = None

def renew():
    global kept
    kept = None
    kept = zeros(32768)

print(measure())
renew()
print(len(kept))
renew()
print(len(kept))
