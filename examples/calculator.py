# Reads sums such as `2 * (3 + 4)`, one a line, and prints their values.
# It shows classes and overriding, nested functions with `nonlocal`, strings and input.

class Expr(object):
    def value(self: "Expr") -> int:
        return 0

class Number(Expr):
    amount: int = 0

    def value(self: "Number") -> int:
        return self.amount

class Operation(Expr):
    symbol: str = ""
    left: Expr = None
    right: Expr = None

    def value(self: "Operation") -> int:
        if self.symbol == "+":
            return self.left.value() + self.right.value()
        elif self.symbol == "-":
            return self.left.value() - self.right.value()
        elif self.symbol == "*":
            return self.left.value() * self.right.value()
        else:
            return self.left.value() // self.right.value()

def digit(character: str) -> int:
    amount: int = 0
    while amount < 10:
        if "0123456789"[amount] == character:
            return amount
        amount = amount + 1
    return -1

def parse(text: str) -> Expr:
    position: int = 0

    def peek() -> str:
        nonlocal position
        while text[position] == " ":
            position = position + 1
        return text[position]

    def take() -> str:
        nonlocal position
        character: str = ""
        character = peek()
        position = position + 1
        return character

    def join(left: Expr, symbol: str, right: Expr) -> Expr:
        node: Operation = None
        node = Operation()
        node.left = left
        node.symbol = symbol
        node.right = right
        return node

    def factor() -> Expr:
        inner: Expr = None
        number: Number = None
        if peek() == "(":
            take()
            inner = terms()
            take()
            return inner
        number = Number()
        while digit(peek()) >= 0:
            number.amount = number.amount * 10 + digit(take())
        return number

    def term() -> Expr:
        tree: Expr = None
        tree = factor()
        while peek() == "*" or peek() == "/":
            tree = join(tree, take(), factor())
        return tree

    def terms() -> Expr:
        tree: Expr = None
        tree = term()
        while peek() == "+" or peek() == "-":
            tree = join(tree, take(), term())
        return tree

    return terms()

line: str = ""
line = input()
while len(line) > 0:
    print(parse(line).value())
    line = input()
