xs: list = None
name: string = ""
class Point(object):
    x: int = 0
    def get(self: "Point") -> int:
        return x
total = 0
print(range(3))
print(abs(1))
print(str(1))
print(Point(1, 2).x)
print([0] * 10)
print(1 == "1")
