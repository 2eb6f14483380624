# Solves linear systems modulo a prime, in a class that holds its rows.
def read_number() -> int:
    number: int = 0
    digit: int = 0
    c: str = ""
    for c in input():
        digit = 0
        while digit < 10 and "0123456789"[digit] != c:
            digit = digit + 1
        if digit < 10:
            number = 10 * number + digit
    return number

class Matrix(object):
    cells: [[int]] = None
    size: int = 0
    prime: int = 0

    def fill(self: "Matrix", size: int, prime: int) -> "Matrix":
        row: [int] = None
        seed: int = 1
        self.size = size
        self.prime = prime
        self.cells = []
        while len(self.cells) < size:
            row = []
            while len(row) < size:
                seed = seed * 75 % 65537
                row = row + [seed % prime]
            self.cells = self.cells + [row]
        return self

    def get(self: "Matrix", y: int, x: int) -> int:
        return self.cells[y][x]

    def eliminate(self: "Matrix") -> int:
        pivot: int = 0
        y: int = 0
        x: int = 0
        factor: int = 0
        while pivot < self.size:
            y = 0
            while y < self.size:
                if y != pivot:
                    factor = self.prime - self.get(y, pivot)
                    x = pivot
                    while x < self.size:
                        self.cells[y][x] = (self.get(y, x) * self.get(pivot, pivot) + self.get(pivot, x) * factor) % self.prime
                        x = x + 1
                y = y + 1
            pivot = pivot + 1
        return self.get(self.size - 1, self.size - 1)

print(Matrix().fill(read_number(), read_number()).eliminate())
