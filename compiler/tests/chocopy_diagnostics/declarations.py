class Early(Late):
    pass
class Late(object):
    size: int = 0
    size: int = 1
    def get(self: "Late", x: int) -> int:
        return x
    def loose(x: int):
        pass
class Sub(Late):
    size: int = 2
    def get(self: "Sub", x: bool) -> int:
        return 0
    def __init__(self: "Sub", x: int):
        pass
class Number(int):
    pass
total: int = None
class Odd(total):
    pass
len: int = 0
late: "Lat" = None
def f(Late: int) -> int:
    global totl
    nonlocal total
    nonlocal nothing
    while True:
        return 1
Early().anything
