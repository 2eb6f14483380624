# Small survivors lie between ever larger strings that die, so no gap fits the next string.
class Mark(object):
    before: "Mark" = None

def longer(text: str) -> str:
    return text + "0123456789abcdef0123456789abcdef"

last: Mark = None
mark: Mark = None
text: str = ""
count: int = 0
while count < 1500:
    text = longer(text)
    mark = Mark()
    mark.before = last
    last = mark
    count = count + 1
while not (last is None):
    last = last.before
    count = count - 1
print(count)
print(len(text))
