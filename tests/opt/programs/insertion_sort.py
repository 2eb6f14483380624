# lacks: check
# has: store %element.int
def sort(a: [int]):
    i: int = 1
    j: int = 0
    key: int = 0
    while i < len(a):
        key = a[i]
        j = i - 1
        while j >= 0 and a[j] > key:
            a[j + 1] = a[j]
            j = j - 1
        a[j + 1] = key
        i = i + 1

items: [int] = None
x: int = 0
items = []
while len(items) < 100:
    items = items + [len(input())]
sort(items)
for x in items:
    print(x)
