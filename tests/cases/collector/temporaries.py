# Objects that only a loop, an enclosing frame or a half-built display holds must survive collections.
class Box(object):
    text: str = ""

def boxed(text: str) -> Box:
    box: Box = None
    box = Box()
    box.text = text + "!"
    return box

def gather(seed: str) -> str:
    result: str = ""
    box: Box = None
    letter: str = ""

    def add(text: str):
        nonlocal result
        result = result + text

    for box in [boxed(seed), boxed(seed + seed), boxed("c")]:
        for letter in box.text + "?":
            add(letter + ",")
    return result

thing: object = None
print(gather("a") + gather("bb"))
for thing in [1, 2] + [3] + ["four"]:
    print(thing)
