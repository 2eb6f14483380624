# A loop may grow a list or a string in place only where nothing else can hold it.
shared: [int] = None
kept: [int] = None

def keep():
    global kept
    kept = shared

def lists():
    items: [int] = None
    before: [int] = None
    n: int = 0
    items = before = [0]
    while len(items) < 50:
        n = len(items)
        items = items + [items[n - 1] + n]
        items[0] = n
        if n % 16 == 0:
            print(n)
    print(len(before) * 100 + before[0])
    while len(items) < 60:
        before = items
        items = items + [0]
    print(len(before))
    while len(items) < 100:
        for n in items:
            items = items + [n]
    print(len(items))

def strings():
    text: str = ""
    other: str = ""
    letter: str = ""
    for letter in "abcdefghijklmnopqrstuvwxyz":
        text = text + letter
        print(text == "a" or text == "abc")
        if len(text) > 4:
            text = text + "" + "-" + text[len(text) - 1] + "0123456"
    print(text)
    while len(text) < 210:
        other = text + ""
        text = text + "!"
    print(len(other))

lists()
strings()
shared = []
while len(shared) < 20:
    shared = shared + [1]
    if len(shared) == 10:
        keep()
print(len(kept))
