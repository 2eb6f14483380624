# lacks: alloc
# lacks: call_indirect
# lacks: check
class Point(object):
    x: int = 0
    y: int = 0

    def norm(self: "Point") -> int:
        return self.x * self.x + self.y * self.y

class Flat(Point):
    def norm(self: "Flat") -> int:
        return self.x

def make(x: int, y: int) -> Point:
    p: Point = None
    p = Point()
    p.x = x
    p.y = y
    return p

def show(value: object):
    print(value)

i: int = 0
while i < len(input()):
    show(make(i, i + 1).norm())
    i = i + 1
