a: int = -1
b: int
c: int = 1 + 2
d: "[int]" = None
global a
class A:
    pass
class B(object):
    x: int = 0
    print(x)
def f(x):
    pass
def g() -> None:
    pass
def h():
    y: int = 0
def i():
    class C(object):
        pass
    pass
    z: int = 0
if a:
    w: int = 0
