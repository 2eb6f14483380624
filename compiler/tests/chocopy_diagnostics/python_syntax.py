xs: list[int] = None
class Point(object):
    def get(self) -> int:
        return 0
print("a", end="")
print(f"{xs}")
print xs
print(“a”)
print(2 ** 3)
print(xs[1:])
print([x for x in xs])
x, y = 1, 2
d = {}
if 1 not in xs:
    pass
if True:
    pass
else if False:
    pass
