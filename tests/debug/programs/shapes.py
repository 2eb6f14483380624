class Point(object):
    x: int = 0
    y: int = 0

    def move(self: "Point", dx: int) -> "Point":
        self.x = self.x + dx
        return self

class Named(Point):
    name: str = "origin"
    twin: Point = None

def total(items: [int], count: int) -> int:
    sum: int = 0
    i: int = 0
    while i < count:
        sum = sum + items[i]
        i = i + 1
    return sum

p: Point = None
ring: Named = None
numbers: [int] = None
mixed: [object] = None

p = Point()
p.y = 2
p.move(1)
ring = Named()
ring.twin = ring
numbers = [1, 2, 3]
mixed = [p, True, 7, "seven", None, numbers]
print(total(numbers, 3))
print(total(numbers, 4))
