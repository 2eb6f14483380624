# Overriding, inherited attributes, and values of type object.
class Shape(object):
    name: str = "shape"
    extra: object = 5

    def area(self: "Shape") -> int:
        return 0

    def report(self: "Shape") -> str:
        return self.name + ("" if self.area() > 0 else " (empty)")

class Square(Shape):
    side: int = 3

    def __init__(self: "Square"):
        self.name = "square"
        self.side = self.side + 1

    def area(self: "Square") -> int:
        return self.side * self.side

class Cube(Square):
    def area(self: "Cube") -> int:
        return 6 * self.side * self.side

def wide(a: int, b: int, c: int, d: int, e: int, f: int, g: int, h: int, i: object, j: str) -> object:
    return i if a + b + c + d + e + f + g + h == 36 else j

shape: Shape = None
thing: object = None
same: object = True
for shape in [Shape(), Square(), Cube()]:
    print(shape.report())
    print(shape.area())
print(shape.extra)
for thing in [1, 2] + [True] + ["three"]:
    print(thing)
for thing in [shape, "text", [1], 7]:
    thing.__init__()
print(shape.area())
thing = [1, 2, 3]
print(len(thing))
print(same)
thing = same = 1000
print(thing is same)
print([] is [])
print(wide(1, 2, 3, 4, 5, 6, 7, 8, 9, "ten"))
