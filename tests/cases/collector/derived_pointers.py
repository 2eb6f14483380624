# An element's address is computed before a call that moves its list, and used again after it.
def doubled(text: str) -> str:
    if len(text) > 8:
        return doubled(text[0])
    return text + text

def double_all(texts: [str], rounds: int):
    index: int = 0
    while rounds > 0:
        index = 0
        while index < len(texts) - 1:
            texts[index] = doubled(texts[index] + texts[index + 1][0])
            index = index + 1
        rounds = rounds - 1

def boxed(numbers: [int]) -> [object]:
    return numbers + ["end"]

texts: [str] = None
text: str = ""
thing: object = None
texts = ["a", "b", "c", "d"]
double_all(texts, len(texts))
double_all(texts + texts, 1)
for text in texts:
    print(text)
for thing in boxed([1, 2, len(text)]):
    print(thing)
