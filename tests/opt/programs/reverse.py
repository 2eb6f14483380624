# lacks: check
# has: store %element.int
items: [int] = None
low: int = 0
high: int = 0
x: int = 0
items = []
while len(input()) > 0:
    items = items + [len(items)]
high = len(items) - 1
while low < high:
    x = items[low]
    items[low] = items[high]
    items[high] = x
    low = low + 1
    high = high - 1
for x in items:
    print(x)
