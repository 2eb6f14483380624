# lacks: none
# has: oob
class Stack(object):
    items: [int] = None
    size: int = 0

    def __init__(self: "Stack"):
        self.items = [0, 0, 0, 0]

    def push(self: "Stack", x: int):
        if self.size == len(self.items):
            self.items = self.items + self.items
        self.items[self.size] = x
        self.size = self.size + 1

def fill(stack: Stack, depth: int):
    if depth > 0:
        fill(stack, depth - 1)
        stack.push(depth)

stack: Stack = None
stack = Stack()
fill(stack, len(input()))
print(stack.size)
